// From a total and two words of bytes: the device's own dot products, then the emulated ones.
KERNEL multiply_bytes(INPUT(cases), OUTPUT(sums), const int count) {
  if (item_column() >= count) return;
  GLOBAL const uint* in = (GLOBAL const uint*)BYTES(cases) + 3 * item_column();
  GLOBAL int* out = (GLOBAL int*)BYTES(sums) + 4 * item_column();
  out[0] = add_byte_products((int)in[0], in[1], in[2]);
  out[1] = add_signed_products((int)in[0], in[1], in[2]);
  out[2] = emulated_byte_products((int)in[0], in[1], in[2]);
  out[3] = emulated_signed_products((int)in[0], in[1], in[2]);
}
