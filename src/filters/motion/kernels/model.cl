// Each pixel beside its background: its level, whether it has changed, and what is learned from it.

enum {
  // A change must exceed these, as well as the pixel's own spread.
  kLevelStep = 112,
  kColourStep = 96,
  kTextureStep = 192,
  kMovingStep = 96,
  kNovelStep = 56,
  // Between these a change of level alone may be a shadow or a reflection.
  kDarkestShadow = -1120,
  kBrightestGlow = 480,
  kFirstSpread = 64,
  kWidestSpread = 16000,
  // The model learns faster until this age.
  kYoung = 16,
  kPlainContrast = 96,
};

// In 65536ths.
enum {
  kEdgeShare = 28672,
  kFringeShare = 16384,  // of an edge's contrast may show as false colour beside it
  // How fast a spread rises under a solid object, under a thin one, and in free background.
  kSolidRise = 512,
  kThinRise = 6144,
  kNovelRise = 4096,
  kFreeRise = 8192,
  kSpreadFall = 384,
  // How fast the usual values follow the picture.
  kUsualRate = 2048,
  kChangedRate = 1024,
  kThinRate = 4096,
  kYoungRate = 8192,
  kShiftingRate = 24000,
};

// A verdict's low byte is its weight in the vote.
enum {
  kFullVote = 8,
  kPlainVote = 5,  // with no colour or texture to go by, a shadow cannot be told from an object
  kWeakVote = 3,
  kIsFirm = 1 << 8,
  kHasMoved = 1 << 9,
  kIsResting = 1 << 10,
  kHasChanged = 1 << 11,
  kHasBlinked = 1 << 12,
  kIsNovel = 1 << 13,
};

// 8192 log2(value / 384), for values from 384 to 8191. A parabola serves within each octave.
FUNCTION Lanes logarithm(Lanes value) {
  const Truth is_small = exceeds(splat(1024), value);
  value = choose(is_small, times(value, 4), value);
  const Truth is_low = exceeds(splat(2048), value);
  value = choose(is_low, value + value, value);
  const Truth is_high = exceeds(value, splat(4095));
  const Lanes fraction = choose(is_high, value + value, times(value, 4)) - splat(8192);
  const Lanes bulge = high_product(
      high_product(fraction + fraction, times(splat(8191) - fraction, 4)), splat(22708));
  return fraction + bulge + splat(19772) - choose(is_small, splat(16384), splat(0)) -
         choose(is_low, splat(8192), splat(0)) + choose(is_high, splat(8192), splat(0));
}

// Half of a pixel's brightness is its own and half its neighbours', which tames noise. The offset
// keeps the darkest noise from looking like a large ratio.
KERNEL measure_levels(INPUT(picture), OUTPUT(planes), const struct Step step) {
  const struct Layout layout = step.layout;
  if (is_outside(layout, item_column(), item_row())) return;
  const int at = pixel_at(layout, item_column(), item_row());
  GLOBAL const uchar* luma = BYTES(picture) + at;
  Lanes sum = times(load_bytes(luma), 7) - splat(16 * layout.black);
  UNROLLED for (int y = -1; y <= 1; ++y) {
    UNROLLED for (int x = -1; x <= 1; ++x) sum = sum + load_bytes(luma + y * layout.stride + x);
  }
  store_lanes(VALUES(planes) + at, logarithm(larger(sum, splat(0)) + splat(16 * 24)));
}

FUNCTION Lanes load_colour(GLOBAL const uchar* from) {
  return times(load_doubled_bytes(from) - splat(128), 128);
}

FUNCTION Lanes level_change(GLOBAL const short* pixel, long size) {
  return halved(load_lanes(pixel + kLevel * size) - load_lanes(pixel + kBackgroundLevel * size), 3);
}

FUNCTION Lanes colour_distance(Lanes blue, Lanes red, Lanes other_blue, Lanes other_red) {
  return halved(magnitude(blue - other_blue), 3) + halved(magnitude(red - other_red), 3);
}

KERNEL judge_pixels(INPUT(picture), INPUT(scene_state), OUTPUT(planes), const struct Step step) {
  const struct Layout layout = step.layout;
  const int x = item_column();
  const int y = item_row();
  if (is_outside(layout, x, y)) return;
  GLOBAL const struct Scene* scene = (GLOBAL const struct Scene*)BYTES(scene_state);
  GLOBAL short* pixel = VALUES(planes) + pixel_at(layout, x, y);
  const long size = plane_size(layout);
  const int down = layout.stride;
  const Lanes spread =
      larger(halved(load_lanes(pixel + kLevelSpread * size), 3), splat(scene->level_noise));
  const Lanes colour_spread =
      larger(halved(load_lanes(pixel + kColourSpread * size), 3), splat(scene->colour_noise));

  const Lanes change = level_change(pixel, size);
  const Truth is_new_level = exceeds(magnitude(change), spread + splat(kLevelStep));

  // A shadow takes colour away along with light.
  const Lanes blue = load_colour(BYTES(picture) + blue_at(layout, x, y));
  const Lanes red = load_colour(BYTES(picture) + red_at(layout, x, y));
  const Lanes usual_blue = load_lanes(pixel + kBackgroundBlue * size);
  const Lanes usual_red = load_lanes(pixel + kBackgroundRed * size);
  const Lanes shade = times(lanes_within(change, splat(-1024), splat(0)), 18);
  const Lanes colour_change =
      smaller(colour_distance(blue, red, usual_blue, usual_red),
              colour_distance(blue, red, usual_blue + high_product(usual_blue + usual_blue, shade),
                              usual_red + high_product(usual_red + usual_red, shade)));
  const Truth is_new_colour = exceeds(colour_change, colour_spread + splat(kColourStep));

  // A shadow keeps the texture under it, so its change is smooth.
  const Lanes texture =
      magnitude(level_change(pixel + 1, size) - level_change(pixel - 1, size)) +
      magnitude(level_change(pixel + down, size) - level_change(pixel - down, size));
  const Truth is_new_texture = exceeds(texture, spread + splat(kTextureStep));

  const Truth is_no_shadow =
      either(exceeds(splat(kDarkestShadow), change), exceeds(change, splat(kBrightestGlow)));
  const Truth is_sure =
      either(either(is_new_colour, is_new_texture), both(is_new_level, is_no_shadow));
  const Truth has_changed = either(is_new_level, is_new_colour);

  // An object's edge is where the change falls to about half; the rest is blur.
  const Lanes nearby = larger(
      larger(magnitude(level_change(pixel - 2, size)), magnitude(level_change(pixel + 2, size))),
      larger(magnitude(level_change(pixel - 2 * down, size)),
             magnitude(level_change(pixel + 2 * down, size))));
  const Truth is_firm =
      unless(has_changed, exceeds(high_product(nearby, splat(kEdgeShare)), magnitude(change)));

  // Leaves in the wind and a shaking camera show levels that the background has close by.
  const Lanes level = load_lanes(pixel + kLevel * size);
  GLOBAL const short* usual = pixel + kBackgroundLevel * size;
  Lanes darkest = load_lanes(usual);
  Lanes lightest = darkest;
  UNROLLED for (int dy = -2; dy <= 2; dy += 2) {
    UNROLLED for (int dx = -2; dx <= 2; dx += 2) {
      darkest = smaller(darkest, load_lanes(usual + dy * down + dx));
      lightest = larger(lightest, load_lanes(usual + dy * down + dx));
    }
  }
  const Lanes strangeness = halved(larger(darkest - level, level - lightest), 3);
  const Lanes contrast = halved(lightest - darkest, 3);
  // A composite signal's fine detail shimmers in false colours, which a young model has not seen.
  const Lanes fringe =
      scene->age < kYoung ? times(contrast, 4) : high_product(contrast, splat(kFringeShare));
  const Truth is_novel =
      either(exceeds(strangeness, spread + splat(kNovelStep)),
             exceeds(colour_change, colour_spread + splat(kColourStep) + fringe));
  const Lanes weak_vote = choose(exceeds(splat(scene->is_grey ? kPlainContrast : 0), contrast),
                                 splat(kPlainVote), splat(kWeakVote));

  const Lanes resting_level = load_lanes(pixel + kRestingLevel * size);
  const Truth had_changed = has_bit(load_lanes(pixel + kVerdict * size), kHasChanged);
  const Truth has_moved =
      either(exceeds(halved(magnitude(level - resting_level), 3), spread + splat(kMovingStep)),
             unless(is_new_colour, had_changed));
  const Lanes rest = load_lanes(pixel + kRest * size);
  const Truth was_resting = exceeds(rest, splat(kRestFrames - 1));
  const Lanes longer_rest = smaller(
      rest + choose(was_resting, splat(step.quarter_seconds), splat(1)), splat(step.longest_rest));
  const Truth has_blinked =
      either(unless(has_changed, had_changed), unless(had_changed, has_changed));

  store_lanes(pixel + kRestingLevel * size, choose(has_moved, level, resting_level));
  store_lanes(pixel + kRest * size, choose(has_moved, splat(0), longer_rest));
  const Lanes none = splat(0);
  store_lanes(pixel + kVerdict * size,
              choose(is_sure, splat(kFullVote), choose(is_new_level, weak_vote, none)) |
                  choose(is_novel, splat(kIsNovel), none) | choose(is_firm, splat(kIsFirm), none) |
                  choose(has_moved, splat(kHasMoved), none) |
                  choose(unless(was_resting, has_moved), splat(kIsResting), none) |
                  choose(has_changed, splat(kHasChanged), none) |
                  choose(has_blinked, splat(kHasBlinked), none));
}

// Goes rate/65536 of the way to `now`, and at least one step.
FUNCTION void approach(GLOBAL short* at, Lanes now, Lanes rate, Truth stays, Truth jumps) {
  const Lanes usual = load_lanes(at);
  const Lanes nearer = usual + high_product(now - usual, rate) - halved(usual - now, 15);
  store_lanes(at, choose(jumps, now, choose(stays, usual, nearer)));
}

// A spread rises quickly to what it sees, but by no more than doubling, and sinks slowly.
FUNCTION Lanes widen(Lanes spread, Lanes seen, Lanes rise, Lanes fall) {
  const Lanes most = smaller(spread + splat(8 * kLevelStep), splat(kWidestSpread / 2));
  const Lanes excess = larger(smaller(seen, most + most) - spread, splat(0));
  return spread + high_product(excess, rise) - high_product(spread, fall);
}

KERNEL learn_pixels(INPUT(picture), INPUT(scene_state), INPUT(bits), OUTPUT(planes),
                    const struct Step step) {
  const struct Layout layout = step.layout;
  const int x = item_column();
  const int y = item_row();
  if (is_outside(layout, x, y)) return;
  GLOBAL const struct Scene* scene = (GLOBAL const struct Scene*)BYTES(scene_state);
  const int age = scene->age;
  GLOBAL short* pixel = VALUES(planes) + pixel_at(layout, x, y);
  const long size = plane_size(layout);
  GLOBAL const short* word = KNOWN_VALUES(bits) + word_at(layout, 0, x, y / kBandRows);
  const long words = bit_plane_size(layout);
  const int bit = 1 << (y % kBandRows);
  const Truth is_guarded = has_bit(load_words(word + kGuard * words), bit);
  const Truth is_core = has_bit(load_words(word + kCore * words), bit);
  const Lanes verdict = load_lanes(pixel + kVerdict * size);
  const Truth is_absorbed = either(
      has_bit(load_words(word + kGhosts * words), bit),
      both(is_guarded, exceeds(load_lanes(pixel + kRest * size), splat(step.longest_rest - 1))));

  const Lanes level = load_lanes(pixel + kLevel * size);
  const Lanes blue = load_colour(BYTES(picture) + blue_at(layout, x, y));
  const Lanes red = load_colour(BYTES(picture) + red_at(layout, x, y));
  const Lanes usual_level = load_lanes(pixel + kBackgroundLevel * size);
  const Lanes usual_blue = load_lanes(pixel + kBackgroundBlue * size);
  const Lanes usual_red = load_lanes(pixel + kBackgroundRed * size);

  // Leaves and water make thin shapes that come and go. Solid objects teach next to nothing.
  const Lanes none = splat(0);
  const int learning_boost = age < kYoung / 2 ? 2 : 1;
  const Truth is_novel = has_bit(verdict, kIsNovel);
  const Lanes rise = choose(
      both(is_guarded, is_core),
      choose(has_bit(verdict, kHasBlinked), splat(kSolidRise * learning_boost), none),
      choose(
          is_guarded,
          choose(has_bit(verdict, kHasMoved),
                 choose(is_novel, splat(kSolidRise * learning_boost),
                        splat(kThinRise * learning_boost)),
                 none),
          choose(is_novel, splat(kNovelRise * learning_boost), splat(kFreeRise * learning_boost))));
  const Lanes fall = choose(is_guarded, none, splat(kSpreadFall));
  store_lanes(pixel + kLevelSpread * size, widen(load_lanes(pixel + kLevelSpread * size),
                                                 magnitude(level - usual_level), rise, fall));
  // Colour that comes and goes with no change of level is no object.
  const Truth shimmers = both(has_bit(verdict, age < kYoung ? kHasChanged : kHasBlinked),
                              exceeds(splat(8 * kLevelStep), magnitude(level - usual_level)));
  const Lanes colour_rise = choose(shimmers, splat(kFreeRise * learning_boost), rise);
  store_lanes(
      pixel + kColourSpread * size,
      widen(load_lanes(pixel + kColourSpread * size),
            times(smaller(colour_distance(blue, red, usual_blue, usual_red), splat(2047)), 8),
            colour_rise, fall));

  const Lanes rate = choose(is_guarded, splat(kThinRate),
                            choose(has_bit(verdict, kHasChanged), splat(kChangedRate),
                                   splat(scene->is_shifting ? kShiftingRate
                                         : age < kYoung     ? kYoungRate
                                                            : kUsualRate)));
  const Truth stays = both(is_guarded, is_core);
  approach(pixel + kBackgroundLevel * size, level, rate, stays, is_absorbed);
  approach(pixel + kBackgroundBlue * size, blue, rate, stays, is_absorbed);
  approach(pixel + kBackgroundRed * size, red, rate, stays, is_absorbed);
}
