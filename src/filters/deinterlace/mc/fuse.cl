// Corrects the draft's missing rows, and copies its others. An item is a column of two rows.

#define FINISH_ROWS(name, Sample)                                                          \
  FUNCTION void name(GLOBAL const Sample* draft, GLOBAL Sample* picture,                   \
                     const struct PlaneParameters parameters, int y, int count,            \
                     const short* corrections) {                                           \
    const int half_range = 1 << (parameters.bit_depth - 1);                                \
    const int width = parameters.padded.width;                                             \
    Sample row[kTile];                                                                     \
    if ((y ^ 1) < parameters.padded.height) {                                              \
      EACH_OF (i, count) row[i] = draft[(y ^ 1) * width + i];                              \
      EACH_OF (i, count) picture[(y ^ 1) * width + i] = row[i];                            \
    }                                                                                      \
    if (y >= parameters.padded.height) return;                                             \
    EACH_OF (i, count) {                                                                   \
      const int step =                                                                     \
          (corrections[i] * half_range + (1 << (kWorkingBits - 2))) >> (kWorkingBits - 1); \
      row[i] = (Sample)within(draft[y * width + i] + step, 0, 2 * half_range - 1);         \
    }                                                                                      \
    EACH_OF (i, count) picture[y * width + i] = row[i];                                    \
  }

FINISH_ROWS(finish_bytes, uchar)
FINISH_ROWS(finish_words, ushort)

FUNCTION void finish_rows(GLOBAL const uchar* draft, GLOBAL uchar* picture,
                          const struct PlaneParameters parameters, int x, int y,
                          const short* corrections) {
  const int count = within(parameters.padded.width - x, 1, lanes());
  if (parameters.bit_depth > 8) {
    finish_words((GLOBAL const ushort*)draft + x, (GLOBAL ushort*)picture + x, parameters, y, count,
                 corrections);
  } else if (count == lanes()) {  // the usual case gets a loop of known length
    finish_bytes(draft + x, picture + x, parameters, y, lanes(), corrections);
  } else {
    finish_bytes(draft + x, picture + x, parameters, y, count, corrections);
  }
}

FUNCTION void correct(const struct NetworkInput* input, GLOBAL const uchar* network, int is_luma,
                      short* corrections) {
  Lanes correction = input->taps[0];
  const Truth is_active = exceeds(input->activity, splat(0));
  if (is_any(is_active)) {
    Lanes gate;
    const Lanes mix = between_bounds(mix_taps(input, network, shape_of(is_luma), &gate),
                                     -kWorkingMax, kWorkingMax);
    const Lanes rest = splat((1 << kGateBits) - (int)kWeaveLead) -
                       between_bounds(gate, -kWeaveLead, (1 << kGateBits) - (int)kWeaveLead);
    // A whole gate is 1 << 13, and the product is divided by 1 << 15.
    const Lanes step = rounded_product(times(mix - correction, 2), times(rest, 2));
    const Lanes limit = overshoot_limit(input);
    const Lanes held = larger(smaller(correction + step, larger(correction, splat(0)) + limit),
                              smaller(correction, splat(0)) - limit);
    correction = choose(is_active, choose(is_speck(input), splat(0), held), correction);
  }
  spill_lanes(corrections, correction);
}

#ifdef __CUDACC__
// More groups at once gain more than a few spilled registers cost.
#define FUSING_KERNEL KERNEL __launch_bounds__(64, 16)
#define FUSION const struct CudaFusion fusion
#define LAUNCH fusion.launch
#define WEIGHTS (const uchar*)fusion.network
#else
#define FUSING_KERNEL KERNEL
#define FUSION const struct PlaneLaunch launch
#define LAUNCH launch
#define WEIGHTS BYTES(network)
#endif

#define FUSE(name, is_luma)                                                                        \
  FUSING_KERNEL name(INPUT(planes), INPUT(aligned), INPUT(motions), INPUT(network), INPUT(drafts), \
                     OUTPUT(pictures), FUSION) {                                                   \
    const struct PlaneParameters parameters = LAUNCH.plane;                                        \
    const int pairs = (parameters.padded.height + 1) / 2;                                          \
    const int number = item_row() / pairs;                                                         \
    const int x = item_column();                                                                   \
    if (x >= parameters.padded.width || number >= LAUNCH.fields.count) return;                     \
    const struct Field field = LAUNCH.fields.at[number];                                           \
    const int y = 2 * (item_row() % pairs) + 1 - field.parity;                                     \
    struct NetworkInput input;                                                                     \
    short corrections[kTile];                                                                      \
    gather(&input, parameters.padded, field, number, x, y, is_luma, BYTES(planes), BYTES(aligned), \
           BYTES(motions));                                                                        \
    correct(&input, WEIGHTS, is_luma, corrections);                                                \
    finish_rows(BYTES(drafts) + field.own * LAUNCH.frame_stride, BYTES(pictures) + field.picture,  \
                parameters, x, y, corrections);                                                    \
  }

FUSE(fuse_luma, 1)
FUSE(fuse_chroma, 0)

// For training and tests: a row for each of the kListed numbers of each missing row of one field.
KERNEL list_features(INPUT(planes), INPUT(aligned), INPUT(motions), OUTPUT(list),
                     const struct PlaneLaunch launch) {
  const struct PaddedPlane padded = launch.plane.padded;
  const struct Field field = launch.fields.at[0];
  const int x = item_column();
  const int columns = padded.columns;
  if (x >= padded.width || 2 * item_row() >= padded.height) return;
  struct NetworkInput input;
  gather(&input, padded, field, 0, x, 2 * item_row() + 1 - field.parity, 1, BYTES(planes),
         BYTES(aligned), BYTES(motions));
  GLOBAL short* to = (GLOBAL short*)BYTES(list) + (long)item_row() * kListed * columns + x;
  for (int i = 0; i < kFeatures; ++i) store_lanes(to + i * columns, input.features[i]);
  for (int i = 0; i < kTaps; ++i) store_lanes(to + (kFeatures + i) * columns, input.taps[i]);
  store_lanes(to + kListedOvershoot * columns, overshoot_limit(&input));
  store_lanes(
      to + kListedActivity * columns,
      choose(is_speck(&input), splat(kSpeck), times(smaller(input.activity, splat(1)), kActive)));
}
