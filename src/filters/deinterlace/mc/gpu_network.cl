// The network on a GPU, four weights to a word. cpu_network.h gives the same results.

// A word for each unit of a group.
struct Words {
  uint of[kUnitsTogether];
};

// Only CUDA's compiler unrolls the whole network in reasonable time.
#ifdef __CUDACC__
#define EACH_WORD UNROLLED
#else
#define EACH_WORD _Pragma("unroll 1")
#endif

// Gives the start of the next group.
FUNCTION GLOBAL const struct Words* find_sums(GLOBAL const struct Words* group, const uint* inputs,
                                              int count, int* sums) {
  const struct Words biases = *group++;
  EACH_OF (i, kUnitsTogether) sums[i] = (int)biases.of[i];
  EACH_WORD
  for (int word = 0; word < count / 4; ++word) {
    const struct Words weights = *group++;
    EACH_OF (i, kUnitsTogether) sums[i] = add_signed_products(sums[i], inputs[word], weights.of[i]);
  }
  EACH_OF (i, kUnitsTogether) sums[i] = (short)sums[i];
  return group;
}

FUNCTION uint pack_bytes(const int* bytes) {
  return (uint)bytes[0] + ((uint)bytes[1] << 8) + ((uint)bytes[2] << 16) + ((uint)bytes[3] << 24);
}

FUNCTION GLOBAL const struct Words* run_layer(GLOBAL const struct Words* group, const uint* inputs,
                                              int count, uint* outputs, int units) {
  UNROLLED
  for (int unit = 0; unit < units; unit += kUnitsTogether) {
    int sums[kUnitsTogether];
    group = find_sums(group, inputs, count, sums);
    EACH_OF (i, kUnitsTogether) sums[i] = clamp(sums[i] >> kUnitShift, 0, 255);
    EACH_OF (i, kUnitsTogether / 4) outputs[unit / 4 + i] = pack_bytes(sums + 4 * i);
  }
  return group;
}

// The sum of all taps but the first, through their gates.
FUNCTION Lanes mix_taps(const struct NetworkInput* input, GLOBAL const uchar* network,
                        const struct Shape shape, Lanes* weave_gate) {
  uint features[kFeatures / 4];
  uint first[kFirstUnits / 4];
  uint second[kSecondUnits / 4];
  EACH_OF (word, shape.features / 4) features[word] = pack_bytes(input->features + 4 * word);
  GLOBAL const struct Words* group = (GLOBAL const struct Words*)network;
  group = run_layer(group, features, shape.features, first, shape.first_units);
  group = run_layer(group, first, shape.first_units, second, shape.second_units);
  uint total = 1 << (kGateBits - 1);
  UNROLLED
  for (int tap = 0; tap < shape.taps; tap += kUnitsTogether) {
    int gates[kUnitsTogether];
    group = find_sums(group, second, shape.second_units, gates);
    if (tap == 0) {
      *weave_gate = gates[0];
      gates[0] = 0;
    }
    EACH_OF (i, kUnitsTogether) total += (uint)(gates[i] * input->taps[tap + i]);
  }
  return (short)(total >> kGateBits);
}
