// The network on the CPU, with the results of gpu_network.cl. This is part of a class of kernels.

using PairTag = hn::Repartition<int32_t, LaneTag>;

// `inputs` have two bytes in each lane. Gives the start of the next layer.
FUNCTION const int32_t* find_sums(const int32_t* layer, const Lanes* inputs, int count,
                                  Lanes* outputs, int units) {
  for (int unit = 0; unit < units; unit += kUnitsTogether) {
    Lanes sums[kUnitsTogether];
    UNROLLED
    for (Lanes& sum : sums) sum = splat(*layer++);
    _Pragma("GCC unroll 4") for (int pair = 0; pair < count / 2; ++pair) {
      UNROLLED
      for (Lanes& sum : sums)
        sum +=
            byte_pair_products(inputs[pair], hn::BitCast(LaneTag(), hn::Set(PairTag(), *layer++)));
    }
    UNROLLED
    for (int i = 0; i < kUnitsTogether; ++i) outputs[unit + i] = sums[i];
  }
  return layer;
}

FUNCTION Lanes pair_bytes(Lanes first, Lanes second) { return first | hn::ShiftLeft<8>(second); }

FUNCTION void activate(const Lanes* sums, int units, Lanes* pairs) {
  const auto unit = [&](int index) {
    return smaller(larger(hn::ShiftRight<kUnitShift>(sums[index]), splat(0)), splat(255));
  };
  for (int pair = 0; pair < units / 2; ++pair)
    pairs[pair] = pair_bytes(unit(2 * pair), unit(2 * pair + 1));
}

// From a and b by turns.
FUNCTION Lanes even_lanes(Lanes a, Lanes b) {
  return hn::OddEven(hn::BitCast(LaneTag(), hn::ShiftLeft<16>(hn::BitCast(PairTag(), b))), a);
}
FUNCTION Lanes odd_lanes(Lanes a, Lanes b) {
  return hn::OddEven(b, hn::BitCast(LaneTag(), hn::ShiftRight<16>(hn::BitCast(PairTag(), a))));
}

// The sum of all taps but the first, through their gates.
FUNCTION Lanes mix_taps(const NetworkInput* input, const uchar* network, const Shape shape,
                        Lanes* weave_gate) {
  static_assert(kFeatures >= kFirstUnits && kFirstUnits >= kSecondUnits && kFirstUnits >= kTaps);
  Lanes pairs[kFeatures / 2];
  Lanes sums[kFirstUnits];
  for (int pair = 0; pair < shape.features / 2; ++pair)
    pairs[pair] = pair_bytes(input->features[2 * pair], input->features[2 * pair + 1]);
  const auto* layer = reinterpret_cast<const int32_t*>(network) + kGpuNetworkWords;
  layer = find_sums(layer, pairs, shape.features, sums, shape.first_units);
  activate(sums, shape.first_units, pairs);
  layer = find_sums(layer, pairs, shape.first_units, sums, shape.second_units);
  activate(sums, shape.second_units, pairs);
  find_sums(layer, pairs, shape.second_units, sums, shape.taps);
  Lanes* gates = sums;
  *weave_gate = std::exchange(gates[0], splat(0));
  auto even = hn::Set(PairTag(), 1 << (kGateBits - 1));
  auto odd = even;
  for (int tap = 0; tap < shape.taps; tap += 2) {
    const Lanes* taps = input->taps + tap;
    even = add_pair_products(even, even_lanes(gates[tap], gates[tap + 1]),
                             even_lanes(taps[0], taps[1]));
    odd =
        add_pair_products(odd, odd_lanes(gates[tap], gates[tap + 1]), odd_lanes(taps[0], taps[1]));
  }
  return even_lanes(hn::BitCast(LaneTag(), hn::ShiftRight<kGateBits>(even)),
                    hn::BitCast(LaneTag(), hn::ShiftRight<kGateBits>(odd)));
}
