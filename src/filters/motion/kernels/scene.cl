// The scene as a whole: its noise, its exposure, and whether it must be learned again.

enum {
  kSurveyPoints = kSurveySide * kSurveySide,
  kMaxGain = 1024,
  kGainBinWidth = 2 * kMaxGain / kGainBins,
  kNoiseBinWidth = 4,
  // Points within this many bins either side agree on a gain.
  kGainReach = 2,
  kMinGain = 12,
  kLargeGain = 128,
  kReportedDrift = 256,
  kShiftingDrift = 64,
  kShiftingColour = 12,
  kColoured = 64,
  kGrey = 24,
  // In quarters of the median difference from the model.
  kLevelNoiseMargin = 14,
  kColourNoiseMargin = 10,
  kDarkestForGain = 400,
  kBrightestForGain = 3450,
  kBrightestLevel = 29000,
  // Nothing is found in this many frames after the scene is learned, as its noise is not yet known.
  kBlindFrames = 2,
};

// How much of a gain shows at a level, in 256ths: little in the dark, where the offset rules.
FUNCTION int gain_share(int level) {
  const int share = level < 1024 ? level / 8 : 64 + level / 16;
  return level < 2048 ? share : 128 + level / 32;
}

FUNCTION Lanes gain_shares(Lanes eighths) {
  return smaller(smaller(halved(eighths, 6), splat(64) + halved(eighths, 7)),
                 splat(128) + halved(eighths, 8));
}

FUNCTION void count_gain(GLOBAL struct Survey* survey, int level, int usual) {
  if (within(usual, kDarkestForGain, kBrightestForGain) != usual || level > kBrightestForGain)
    return;
  shared_add(&survey->gain_samples, 1);
  const int gain = (level - usual) * 256 / gain_share(usual);
  const int place = gain + kMaxGain;
  if (place < 0 || place >= 2 * kMaxGain) return;
  shared_add(&survey->gain_counts[place / kGainBinWidth], 1);
  shared_add(&survey->gain_sums[place / kGainBinWidth], gain);
}

// Other light keeps an edge where it was, and an object hides it.
FUNCTION void count_edge(GLOBAL struct Survey* survey, GLOBAL const short* pixel, long size,
                         int reach) {
  const int now = (pixel[kLevel * size + reach] - pixel[kLevel * size - reach]) >> 3;
  const int usual =
      (pixel[kBackgroundLevel * size + reach] - pixel[kBackgroundLevel * size - reach]) >> 3;
  if (size_of(usual) < kLevelStep) return;
  shared_add(&survey->edges, 1);
  if (2 * size_of(now - usual) < size_of(usual)) shared_add(&survey->kept_edges, 1);
}

KERNEL survey_scene(INPUT(picture), INPUT(planes), INPUT(bits), OUTPUT(scene_state),
                    const struct Step step) {
  if (item_column() >= kSurveySide || item_row() >= kSurveySide) return;
  const struct Layout layout = step.layout;
  GLOBAL struct Scene* scene = (GLOBAL struct Scene*)BYTES(scene_state);
  GLOBAL struct Survey* survey = &scene->survey;
  const int x = (2 * item_column() + 1) * layout.width / (2 * kSurveySide);
  const int y = (2 * item_row() + 1) * layout.height / (2 * kSurveySide);
  GLOBAL const short* pixel = KNOWN_VALUES(planes) + pixel_at(layout, x, y);
  const long size = plane_size(layout);

  const int level = pixel[kLevel * size] >> 3;
  const int usual = pixel[kBackgroundLevel * size] >> 3;
  const int blue = 16 * (BYTES(picture)[blue_at(layout, x, y)] - 128);
  const int red = 16 * (BYTES(picture)[red_at(layout, x, y)] - 128);
  const int usual_blue = pixel[kBackgroundBlue * size] >> 3;
  const int usual_red = pixel[kBackgroundRed * size] >> 3;
  shared_add(&survey->usual_colour, size_of(usual_blue) + size_of(usual_red));

  const int spread = within(pixel[kLevelSpread * size] >> 3, scene->level_noise, kWidestSpread);
  const int has_changed = size_of(level - usual) > kLevelStep + spread;
  if (has_changed) {
    shared_add(&survey->changes, 1);
    count_edge(survey, pixel, size, 2);
    count_edge(survey, pixel, size, 2 * layout.stride);
  }
  if (KNOWN_VALUES(bits)[word_at(layout, kGuard, x, y / kBandRows)] >> (y % kBandRows) & 1) return;
  if (has_changed) shared_add(&survey->changed_background, 1);
  if (size_of(blue) + size_of(red) > kColoured) shared_add(&survey->coloured_now, 1);
  if (size_of(usual_blue) + size_of(usual_red) > kColoured)
    shared_add(&survey->usually_coloured, 1);
  count_gain(survey, level, usual);
  shared_add(&survey->blue_shift, within(blue - usual_blue, -32, 32));
  shared_add(&survey->red_shift, within(red - usual_red, -32, 32));
  const int colour_change = size_of(blue - usual_blue) + size_of(red - usual_red);
  shared_add(
      &survey->level_noise[within(size_of(level - usual) / kNoiseBinWidth, 0, kNoiseBins - 1)], 1);
  shared_add(&survey->colour_noise[within(colour_change / kNoiseBinWidth, 0, kNoiseBins - 1)], 1);
}

// `otherwise` if objects hide nearly all of the background.
FUNCTION int noise_margin(GLOBAL const int* counts, int quarters_of_median, int otherwise) {
  int total = 0;
  UNROLLED for (int bin = 0; bin < kNoiseBins; ++bin) total += counts[bin];
  int below = 0;
  int median = 0;
  UNROLLED for (int bin = 0; bin < kNoiseBins; ++bin) {
    below += counts[bin];
    if (2 * below < total) median += kNoiseBinWidth;
  }
  return total < kSurveyPoints / 8 ? otherwise : median * quarters_of_median / 4;
}

struct Consensus {
  int gain;
  int points;
};

FUNCTION struct Consensus likeliest_gain(GLOBAL const struct Survey* survey) {
  struct Consensus best = {0, 0};
  int points = 0;
  int sum = 0;
  UNROLLED for (int bin = 0; bin < kGainBins; ++bin) {
    points += survey->gain_counts[bin];
    sum += survey->gain_sums[bin];
    if (bin > 2 * kGainReach) {
      points -= survey->gain_counts[bin - 2 * kGainReach - 1];
      sum -= survey->gain_sums[bin - 2 * kGainReach - 1];
    }
    if (points > best.points) {
      best.points = points;
      best.gain = sum;
    }
  }
  const int is_agreed = 2 * best.points > survey->gain_samples && best.points >= kSurveyPoints / 5;
  best.gain = is_agreed ? best.gain / best.points : 0;
  return best;
}

// A change that the model cannot follow by a gain alone.
FUNCTION int upheaval(GLOBAL const struct Survey* survey, const struct Consensus consensus) {
  const int more = within(survey->coloured_now, survey->usually_coloured, kSurveyPoints);
  const int less = survey->coloured_now + survey->usually_coloured - more;
  if (more > kSurveyPoints * 2 / 5 && less < more / 8) return kColourChange;
  if (size_of(consensus.gain) >= kLargeGain)
    return survey->gain_samples - consensus.points > kSurveyPoints / 6 ? kLightChange : kNoChange;
  const int is_sudden = survey->changed_background > kSurveyPoints * 2 / 5;
  const int is_relit = survey->changes > kSurveyPoints / 3 && survey->edges >= 32 &&
                       4 * survey->kept_edges >= 3 * survey->edges;
  return is_sudden || is_relit ? kLightChange : kNoChange;
}

KERNEL judge_scene(OUTPUT(scene_state), OUTPUT(report), const struct Step step) {
  if (item_column() > 0 || item_row() > 0) return;
  GLOBAL struct Scene* scene = (GLOBAL struct Scene*)BYTES(scene_state);
  GLOBAL struct Survey* survey = &scene->survey;
  const struct Consensus consensus = likeliest_gain(survey);
  int change =
      step.is_first || scene->age + 1 < kBlindFrames ? kNoChange : upheaval(survey, consensus);
  if (step.is_first || change != kNoChange) {
    scene->age = scene->gain = scene->drift = 0;
  } else {
    scene->age = within(scene->age + 1, 0, kYoung);
    scene->gain = size_of(consensus.gain) < kMinGain ? 0 : consensus.gain;
    scene->drift += scene->gain - scene->drift / 32;
    if (size_of(scene->drift) > kReportedDrift) {
      scene->drift = 0;
      change = kExposureChange;
    }
    scene->level_noise = noise_margin(survey->level_noise, kLevelNoiseMargin, scene->level_noise);
    scene->colour_noise =
        noise_margin(survey->colour_noise, kColourNoiseMargin, scene->colour_noise);
  }
  scene->is_shifting =
      (scene->gain != 0 && size_of(scene->drift) > kShiftingDrift) ||
      size_of(survey->blue_shift) + size_of(survey->red_shift) > kShiftingColour * kSurveyPoints;
  scene->is_grey = survey->usual_colour < kGrey * kSurveyPoints;
  GLOBAL struct ReportHead* head = (GLOBAL struct ReportHead*)BYTES(report);
  head->change = change;
  head->blobs = 0;
  for (int i = 0; i < (int)(sizeof(struct Survey) / sizeof(int)); ++i) ((GLOBAL int*)survey)[i] = 0;
}

// A pixel that shows only a part of the gain, as one that was clipped does, takes only that part.
FUNCTION Lanes with_gain(Lanes usual, Lanes now, Lanes shift) {
  const Lanes shifted =
      usual + lanes_within(shift, splat(0) - usual, splat(kBrightestLevel) - usual);
  const Lanes partly = lanes_within(now, smaller(usual, shifted), larger(usual, shifted));
  return choose(exceeds(magnitude(now - partly), splat(8 * kLevelStep)), shifted, partly);
}

KERNEL adjust_model(INPUT(picture), INPUT(scene_state), OUTPUT(planes), const struct Step step) {
  GLOBAL const struct Scene* scene = (GLOBAL const struct Scene*)BYTES(scene_state);
  const struct Layout layout = step.layout;
  const int x = item_column();
  const int y = item_row();
  if ((scene->age > 0 && scene->gain == 0) || is_outside(layout, x, y)) return;
  GLOBAL short* pixel = VALUES(planes) + pixel_at(layout, x, y);
  const long size = plane_size(layout);
  const Lanes level = load_lanes(pixel + kLevel * size);
  if (scene->age == 0) {
    store_lanes(pixel + kBackgroundLevel * size, level);
    store_lanes(pixel + kBackgroundBlue * size,
                load_colour(BYTES(picture) + blue_at(layout, x, y)));
    store_lanes(pixel + kBackgroundRed * size, load_colour(BYTES(picture) + red_at(layout, x, y)));
    store_lanes(pixel + kRestingLevel * size, level);
    store_lanes(pixel + kRest * size, splat(0));
    // Leaves go on moving when the light changes.
    UNROLLED for (int plane = kLevelSpread; plane <= kColourSpread; ++plane) {
      GLOBAL short* spread = pixel + plane * size;
      store_lanes(spread, larger(load_lanes(spread), splat(8 * kFirstSpread)));
    }
    return;
  }
  UNROLLED for (int i = 0; i < 2; ++i) {
    GLOBAL short* past = pixel + (i == 0 ? kBackgroundLevel : kRestingLevel) * size;
    const Lanes usual = load_lanes(past);
    const Lanes shift = high_product(times(gain_shares(usual), 128), splat(16 * scene->gain));
    store_lanes(past, with_gain(usual, level, shift));
  }
  UNROLLED for (int plane = kBackgroundBlue; plane <= kBackgroundRed; ++plane) {
    const Lanes usual = load_lanes(pixel + plane * size);
    const Lanes scaled = usual + high_product(usual + usual, splat(22 * scene->gain));
    store_lanes(pixel + plane * size, lanes_within(scaled, splat(-128 * 128), splat(127 * 128)));
  }
}
