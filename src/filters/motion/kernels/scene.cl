// The scene as a whole: its noise, its exposure, and whether it must be learned again.

enum {
  kSurveyPoints = kSurveySide * kSurveySide,
  kSurveyCounts = sizeof(struct Survey) / sizeof(int),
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

FUNCTION void count_gain(LOCAL struct Survey* survey, int level, int usual) {
  if (within(usual, kDarkestForGain, kBrightestForGain) != usual || level > kBrightestForGain)
    return;
  tally(&survey->gain_samples, 1);
  const int gain = (level - usual) * 256 / gain_share(usual);
  const int place = gain + kMaxGain;
  if (place < 0 || place >= 2 * kMaxGain) return;
  tally(&survey->gain_counts[place / kGainBinWidth], 1);
  tally(&survey->gain_sums[place / kGainBinWidth], gain);
}

// Other light keeps an edge where it was, and an object hides it.
FUNCTION void count_edge(LOCAL struct Survey* survey, GLOBAL const short* level,
                         GLOBAL const short* usual_level, int reach) {
  const int now = (level[reach] - level[-reach]) >> 3;
  const int usual = (usual_level[reach] - usual_level[-reach]) >> 3;
  if (size_of(usual) < kLevelStep) return;
  tally(&survey->edges, 1);
  if (2 * size_of(now - usual) < size_of(usual)) tally(&survey->kept_edges, 1);
}

// Rain is thinner than an object, and has gone by the next frame.
FUNCTION void count_drop(LOCAL struct Survey* survey, GLOBAL const short* level,
                         GLOBAL const short* usual_level, int reach) {
  if (size_of(level[-reach] - usual_level[-reach]) < 8 * kLevelStep &&
      size_of(level[reach] - usual_level[reach]) < 8 * kLevelStep)
    tally(*level > *usual_level ? &survey->light_drops : &survey->dark_drops, 1);
}

FUNCTION void survey_point(LOCAL struct Survey* survey, GLOBAL const uchar* picture,
                           GLOBAL const short* model, GLOBAL const short* bits,
                           const struct Layout layout, const struct Scene scene, int column,
                           int row) {
  const int x = (2 * column + 1) * layout.width / (2 * kSurveySide);
  const int y = (2 * row + 1) * layout.height / (2 * kSurveySide);
  GLOBAL const short* levels = (GLOBAL const short*)picture + pixel_at(layout, x, y);
  GLOBAL const short* usual_levels = model + pixel_at(layout, x, y);
  GLOBAL const short* record = model + record_at(layout, x, y);

  const int level = *levels >> 3;
  const int usual = *usual_levels >> 3;
  const int blue = 16 * (picture[blue_at(layout, x, y)] - 128);
  const int red = 16 * (picture[red_at(layout, x, y)] - 128);
  const int usual_blue = record[kUsualBlue] >> 3;
  const int usual_red = record[kUsualRed] >> 3;
  const int spread = within(record[kLevelSpread] >> 3, scene.level_noise, kWidestSpread);
  const int is_guarded = bits[word_at(layout, kGuard, x, y / kBandRows)] >> (y % kBandRows) & 1;
  tally(&survey->usual_colour, size_of(usual_blue) + size_of(usual_red));

  const int has_changed = size_of(level - usual) > kLevelStep + spread;
  if (has_changed) {
    tally(&survey->changes, 1);
    count_edge(survey, levels, usual_levels, 2);
    count_edge(survey, levels, usual_levels, 2 * layout.stride);
  }
  if (has_changed && (record[kVerdict] & kHasChanged) == 0)
    count_drop(survey, levels, usual_levels, within(layout.width / 64, 6, kTile - 1));
  if (is_guarded) return;
  tally(&survey->free_points, 1);
  if (has_changed) tally(&survey->changed_background, 1);
  // Noise gives a grey picture colour, which the model averages away.
  const int coloured = kColoured + scene.colour_noise / 2;
  if (size_of(blue) + size_of(red) > coloured) tally(&survey->coloured_now, 1);
  if (size_of(usual_blue) + size_of(usual_red) > coloured) tally(&survey->usually_coloured, 1);
  count_gain(survey, level, usual);
  tally(&survey->blue_shift, within(blue - usual_blue, -32, 32));
  tally(&survey->red_shift, within(red - usual_red, -32, 32));
  const int colour_change = size_of(blue - usual_blue) + size_of(red - usual_red);
  tally(&survey->level_noise[within(size_of(level - usual) / kNoiseBinWidth, 0, kNoiseBins - 1)],
        1);
  tally(&survey->colour_noise[within(colour_change / kNoiseBinWidth, 0, kNoiseBins - 1)], 1);
}

// `otherwise` if objects hide nearly all of the background.
FUNCTION int noise_margin(LOCAL const int* counts, int total, int quarters_of_median,
                          int otherwise) {
  if (total < kSurveyPoints / 8) return otherwise;
  int bin = 0;
  for (int below = counts[0]; 2 * below < total; below += counts[bin]) ++bin;
  return bin * kNoiseBinWidth * quarters_of_median / 4;
}

FUNCTION int sum_of_window(LOCAL const int* bins, int last) {
  int sum = 0;
  UNROLLED for (int back = 0; back <= 2 * kGainReach; ++back) {
    if (back <= last) sum += bins[last - back];
  }
  return sum;
}

// It is largest for the first of the windows of gains with the most points.
FUNCTION int rank_of_window(LOCAL const struct Survey* survey, int last) {
  return sum_of_window(survey->gain_counts, last) * kGainBins + kGainBins - 1 - last;
}

struct Consensus {
  int gain;
  int points;
};

FUNCTION struct Consensus likeliest_gain(LOCAL const struct Survey* survey, int best_rank) {
  const int points = best_rank / kGainBins;
  const int sum = sum_of_window(survey->gain_sums, kGainBins - 1 - best_rank % kGainBins);
  const int is_agreed = 2 * points > survey->gain_samples && points >= kSurveyPoints / 5;
  const struct Consensus consensus = {is_agreed ? sum / points : 0, points};
  return consensus;
}

// A change that the model cannot follow by a gain alone.
FUNCTION int upheaval(LOCAL const struct Survey* survey, const struct Consensus consensus) {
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

FUNCTION struct Scene next_scene(LOCAL const struct SceneState* state, int best_rank,
                                 int is_first) {
  LOCAL const struct Survey* survey = &state->survey;
  const struct Consensus consensus = likeliest_gain(survey, best_rank);
  struct Scene scene = state->scene;
  scene.change = is_first || scene.age + 1 < kBlindFrames ? kNoChange : upheaval(survey, consensus);
  if (is_first || scene.change != kNoChange) {
    scene.age = scene.gain = scene.drift = 0;
  } else {
    scene.age = within(scene.age + 1, 0, kYoung);
    scene.gain = size_of(consensus.gain) < kMinGain ? 0 : consensus.gain;
    scene.drift += scene.gain - scene.drift / 32;
    if (size_of(scene.drift) > kReportedDrift) {
      scene.drift = 0;
      scene.change = kExposureChange;
    }
    // Leaves turn darker as often as lighter. So does rain, while the model has some in it.
    scene.rain =
        scene.age == 1
            ? 16 * survey->light_drops
            : scene.rain + (16 * (survey->light_drops - survey->dark_drops) - scene.rain) / 8;
    scene.level_noise = noise_margin(survey->level_noise, survey->free_points, kLevelNoiseMargin,
                                     scene.level_noise);
    scene.colour_noise = noise_margin(survey->colour_noise, survey->free_points, kColourNoiseMargin,
                                      scene.colour_noise);
  }
  scene.is_shifting =
      (scene.gain != 0 && size_of(scene.drift) > kShiftingDrift) ||
      size_of(survey->blue_shift) + size_of(survey->red_shift) > kShiftingColour * kSurveyPoints;
  scene.is_grey = survey->usual_colour < kGrey * kSurveyPoints;
  return scene;
}

FUNCTION void start_report(GLOBAL uchar* report, const struct Scene scene, const struct Warp warp) {
  const struct ReportHead head = {scene.change, 0, is_raining(scene), warp};
  *(GLOBAL struct ReportHead*)report = head;
}

// The bits of a verdict that reach their planes.
FUNCTION int heeded_bits(const struct Scene scene) {
  const int all = (1 << kPlanesOfVerdict) - 1;
  return scene.age < kBlindFrames ? all - kVotesLightly - kVotesHeavily : all;
}

// A pixel that shows only a part of the gain, as one that was clipped does, takes only that part.
FUNCTION Lanes adjusted_level(Lanes usual, Lanes now, const struct Scene scene) {
  if (scene.age == 0) return now;
  const Lanes shift = high_product(times(gain_shares(usual), 128), splat(16 * scene.gain));
  const Lanes shifted =
      usual + lanes_within(shift, splat(0) - usual, splat(kBrightestLevel) - usual);
  const Lanes partly = lanes_within(now, smaller(usual, shifted), larger(usual, shifted));
  return choose(exceeds(magnitude(now - partly), splat(8 * kLevelStep)), shifted, partly);
}

FUNCTION void adjust_record(GLOBAL short* record, const struct Pixel now,
                            const struct Scene scene) {
  store_lanes(record + kRestingLevel,
              adjusted_level(load_lanes(record + kRestingLevel), now.level, scene));
  if (scene.age == 0) {
    store_lanes(record + kUsualBlue, now.blue);
    store_lanes(record + kUsualRed, now.red);
    store_lanes(record + kRest, splat(0));
    // Leaves go on moving when the light changes.
    UNROLLED for (int field = kLevelSpread; field <= kColourSpread; field += kTile) {
      store_lanes(record + field, larger(load_lanes(record + field), splat(8 * kFirstSpread)));
    }
    return;
  }
  UNROLLED for (int field = kUsualBlue; field <= kUsualRed; field += kTile) {
    const Lanes usual = load_lanes(record + field);
    const Lanes scaled = usual + high_product(usual + usual, splat(22 * scene.gain));
    store_lanes(record + field, lanes_within(scaled, splat(-128 * 128), splat(127 * 128)));
  }
}
