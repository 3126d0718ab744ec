// Corrects the draft's missing rows, and copies its others. An item is a column of two rows.

#define FINISH_ROWS(name, Sample)                                                                  \
  FUNCTION void name(GLOBAL const Sample* draft, GLOBAL Sample* picture,                           \
                     const struct Painting painting, int y, int count, const short* corrections) { \
    const int half_range = 1 << (painting.bit_depth - 1);                                          \
    const int width = painting.sheet.width;                                                        \
    Sample row[kTile];                                                                             \
    if ((y ^ 1) < painting.sheet.height) {                                                         \
      EACH_OF (i, count) row[i] = draft[(y ^ 1) * width + i];                                      \
      EACH_OF (i, count) picture[(y ^ 1) * width + i] = row[i];                                    \
    }                                                                                              \
    if (y >= painting.sheet.height) return;                                                        \
    EACH_OF (i, count) {                                                                           \
      const int step =                                                                             \
          (corrections[i] * half_range + (1 << (kCanvasBits - 2))) >> (kCanvasBits - 1);           \
      row[i] = (Sample)within(draft[y * width + i] + step, 0, 2 * half_range - 1);                 \
    }                                                                                              \
    EACH_OF (i, count) picture[y * width + i] = row[i];                                            \
  }

FINISH_ROWS(finish_bytes, uchar)
FINISH_ROWS(finish_words, ushort)

FUNCTION void finish_rows(GLOBAL const uchar* draft, GLOBAL uchar* picture,
                          const struct Painting painting, int x, int y, const short* corrections) {
  const int count = within(painting.sheet.width - x, 1, lanes());
  if (painting.bit_depth > 8) {
    finish_words((GLOBAL const ushort*)draft + x, (GLOBAL ushort*)picture + x, painting, y, count,
                 corrections);
  } else if (count == lanes()) {  // the usual case gets a loop of known length
    finish_bytes(draft + x, picture + x, painting, y, lanes(), corrections);
  } else {
    finish_bytes(draft + x, picture + x, painting, y, count, corrections);
  }
}

FUNCTION void correct(const struct Evidence* evidence, GLOBAL const uchar* network, int is_full,
                      short* corrections) {
  Lanes correction = evidence->taps[0];
  const Truth stirs = exceeds(evidence->stirring, splat(0));
  if (is_any(stirs)) {
    Lanes gate;
    const Lanes mix = between_bounds(mix_taps(evidence, network, shape_of(is_full), &gate),
                                     -kCanvasWhite, kCanvasWhite);
    const Lanes rest = splat((1 << kGateBits) - (int)kWeaveLead) -
                       between_bounds(gate, -kWeaveLead, (1 << kGateBits) - (int)kWeaveLead);
    // A whole gate is 1 << 13, and the product is divided by 1 << 15.
    const Lanes step = rounded_product(times(mix - correction, 2), times(rest, 2));
    const Lanes reach = reach_of(evidence);
    const Lanes held = larger(smaller(correction + step, larger(correction, splat(0)) + reach),
                              smaller(correction, splat(0)) - reach);
    correction = choose(stirs, choose(is_speck(evidence), splat(0), held), correction);
  }
  spill_lanes(corrections, correction);
}

#ifdef __CUDACC__
// More groups at once gain more than a few spilled registers cost.
#define FUSING_KERNEL KERNEL __launch_bounds__(64, 16)
#define FUSION const struct CudaFusion fusion
#define UNPACK_FUSION                               \
  const struct Painting painting = fusion.painting; \
  const uchar* weights = (const uchar*)fusion.network
#else
#define FUSING_KERNEL KERNEL
#define FUSION const struct Painting painting
#define UNPACK_FUSION GLOBAL const uchar* weights = BYTES(network)
#endif

#define FUSE(name, is_full)                                                                    \
  FUSING_KERNEL name(EVIDENCE_INPUTS, INPUT(network), INPUT(draft), OUTPUT(picture), FUSION) { \
    UNPACK_FUSION;                                                                             \
    const int x = item_column();                                                               \
    const int y = 2 * item_row() + 1 - painting.parity;                                        \
    if (x >= painting.sheet.width || 2 * item_row() >= painting.sheet.height) return;          \
    struct Evidence evidence;                                                                  \
    short corrections[kTile];                                                                  \
    GATHER(&evidence, x, y, is_full);                                                          \
    correct(&evidence, weights, is_full, corrections);                                         \
    finish_rows(BYTES(draft), BYTES(picture), painting, x, y, corrections);                    \
  }

FUSE(fuse_fully, 1)
FUSE(fuse_briefly, 0)

// For training and tests: a row for each of the kListed numbers of each missing row.
KERNEL list_evidence(EVIDENCE_INPUTS, OUTPUT(list), const struct Painting painting) {
  const int x = item_column();
  const int columns = painting.sheet.columns;
  if (x >= painting.sheet.width || 2 * item_row() >= painting.sheet.height) return;
  struct Evidence evidence;
  GATHER(&evidence, x, 2 * item_row() + 1 - painting.parity, 1);
  GLOBAL short* to = (GLOBAL short*)BYTES(list) + (long)item_row() * kListed * columns + x;
  for (int i = 0; i < kFeatures; ++i) store_lanes(to + i * columns, evidence.features[i]);
  for (int i = 0; i < kTaps; ++i) store_lanes(to + (kFeatures + i) * columns, evidence.taps[i]);
  store_lanes(to + kListedReach * columns, reach_of(&evidence));
  store_lanes(to + kListedStirring * columns,
              choose(is_speck(&evidence), splat(kSpeckStirs),
                     times(smaller(evidence.stirring, splat(1)), kMoreStirs)));
}
