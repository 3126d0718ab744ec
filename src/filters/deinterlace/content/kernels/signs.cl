// A block's signs from its features, for GPUs and the CPU alike. All are logarithms, so 8 is a
// factor of two.

enum {
  // Compression alone makes fields differ by two 8-bit steps, and changes whole frames by five.
  kMinCombing = 80,
  kMinFilmMotion = 101,
  kStrongCombing = 109,
  // A dotted line, one column wide, has four zigzags.
  kMinZigzags = 20
};

FUNCTION int at_least(int value, int limit) { return value > limit ? value : limit; }

// A field lies between two of the other parity, which differ by `motion`. It differs from one by
// `weave` and from the other by `rival`. Still detail adds the same to both, so in film the rival
// is worse by the whole motion, and in video by nothing. Gives how far it is combed, or 0.
FUNCTION int combing_of(int weave, int rival, int motion) {
  const int is_between =
      (motion > weave - 8) & (weave > motion - 21) & (rival <= at_least(weave + 5, motion - 3));
  return is_between * at_most(weave, motion);
}

// One block's values are `stride` apart.
FUNCTION void find_signs(const int* features, int* signs, int stride) {
  const int* pairs = features + kDifference * stride;
  const int top = pairs[kTopMotion * stride];
  const int bottom = pairs[kBottomMotion * stride];
  const int motion = at_least(top, bottom);
  const int noise = at_least(features[kNoise * stride], features[(kNoise + 1) * stride]);
  const int least = at_least(noise + 13, kMinCombing);
  const int is_fade =
      at_least(features[kBrightening * stride], features[(kBrightening + 1) * stride]) > motion - 3;
  UNROLLED for (int i = 0; i < kWeaves; ++i) {
    const int weave = pairs[i * stride];
    // The weaves that take the other top field, and the other bottom one.
    const int combing = at_least(combing_of(weave, pairs[(i ^ 2) * stride], top),
                                 combing_of(weave, pairs[(i ^ 3) * stride], bottom));
    signs[(kCombed + i) * stride] = (combing > least) * (weave > kStrongCombing ? 4 : 1);
    signs[(kSurelyCombed + i) * stride] = combing > least + 12;
    signs[(kToothed + i) * stride] = features[(kZigzags + i) * stride] >= kMinZigzags;
    signs[(kClean + i) * stride] =
        (motion > kMinFilmMotion) & (weave + 29 < motion) & ((i >= kWeaveTopFirst) | !is_fade);
  }
  // Frames whose own fields fit much better than any across have no order.
  const int own = at_least(pairs[kWeaveBefore * stride], pairs[kWeaveNow * stride]);
  UNROLLED for (int i = 0; i < 2; ++i) {
    const int near = pairs[(kWeaveTopFirst + i) * stride];
    const int far = pairs[(kWeaveBottomFirst - i) * stride];
    signs[(kOrdered + i) * stride] =
        (far > at_least(near + 9, least - 5)) & (at_most(motion, own) + 8 >= near);
  }
}
