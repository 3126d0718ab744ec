// Each pixel beside its background: its level, whether it has changed, and what is learned from it.

enum {
  // A plain change of level, whatever the sensitivity.
  kLevelStep = 112,
  // Between these a change of level alone may be a shadow or a reflection.
  kDarkestShadow = -1120,
  kBrightestGlow = 480,
  kFirstSpread = 64,
  kWidestSpread = 16000,
  // The model learns faster until this age.
  kYoung = 16,
  // Nothing is found in this many frames after the scene is learned, as its noise is not yet known.
  kBlindFrames = 2,
  kPlainContrast = 96,
  kSideReach = 8,
  kLeastRain = 16 * 6,
};

// In 65536ths.
enum {
  kEdgeShare = 28672,
  kBlurShare = 31000,    // an edge in focus makes all but this of its step within two pixels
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

// The bits of a verdict. A sure change has both votes, and a possible shadow the light one. With no
// colour or texture to go by, a shadow cannot be told from an object, and has the heavy one.
enum {
  kVotesLightly = 1,
  kVotesHeavily = 1 << 1,
  kIsRestless = 1 << 2,
  kHasMoved = 1 << 3,
  kIsNovel = 1 << 4,
  kIsFirm = 1 << 5,
  kIsDark = 1 << 6,  // or more coloured, which weather never is
  kIsCrisp = 1 << 7,
  kPlanesOfVerdict = 8,  // those above also go to planes of bits
  kHasChanged = 1 << 8,
  kHasBlinked = 1 << 9,
  kHasSettled = 1 << 10,
  kMayBeRain = 1 << 11,
};

FUNCTION int plane_of_verdict(int bit, int slot) {
  return bit < 3 ? kLightVotes + bit : of_frame(kMovers + bit - 3, slot);
}

FUNCTION int is_raining(const struct Scene scene) { return scene.rain >= kLeastRain; }

struct Pixel {
  Lanes level;
  Lanes blue;
  Lanes red;
};

struct Model {
  struct Pixel usual;
  Lanes level_spread;
  Lanes colour_spread;
};

struct Activity {
  Lanes resting_level;
  Lanes rest;
  Lanes verdict;
};

// Words of bits: the objects with a margin, their solid parts, and the ghosts among them.
struct Cover {
  Lanes guard;
  Lanes core;
  Lanes ghosts;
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
FUNCTION Lanes level_of(LOCAL const uchar* luma, int down, int black) {
  Lanes sum = times(load_local_bytes(luma), 7) - splat(16 * black);
  UNROLLED for (int y = -1; y <= 1; ++y) {
    UNROLLED for (int x = -1; x <= 1; ++x) sum = sum + load_local_bytes(luma + y * down + x);
  }
  return logarithm(larger(sum, splat(0)) + splat(16 * 24));
}

FUNCTION Lanes load_colour(GLOBAL const uchar* from) {
  return times(load_doubled_bytes(from) - splat(128), 128);
}

FUNCTION struct Pixel load_pixel(GLOBAL const uchar* picture, const struct Layout layout, int x,
                                 int y) {
  const struct Pixel pixel = {load_lanes((GLOBAL const short*)picture + pixel_at(layout, x, y)),
                              load_colour(picture + blue_at(layout, x, y)),
                              load_colour(picture + red_at(layout, x, y))};
  return pixel;
}

FUNCTION struct Model load_model(GLOBAL const short* level, GLOBAL const short* record) {
  const struct Model model = {
      {load_lanes(level), load_lanes(record + kUsualBlue), load_lanes(record + kUsualRed)},
      load_lanes(record + kLevelSpread),
      load_lanes(record + kColourSpread)};
  return model;
}

FUNCTION void store_model(GLOBAL short* level, GLOBAL short* record, const struct Model model) {
  store_lanes(level, model.usual.level);
  store_lanes(record + kUsualBlue, model.usual.blue);
  store_lanes(record + kUsualRed, model.usual.red);
  store_lanes(record + kLevelSpread, model.level_spread);
  store_lanes(record + kColourSpread, model.colour_spread);
}

FUNCTION struct Activity load_activity(GLOBAL const short* record) {
  const struct Activity activity = {load_lanes(record + kRestingLevel), load_lanes(record + kRest),
                                    load_lanes(record + kVerdict)};
  return activity;
}

FUNCTION void store_activity(GLOBAL short* record, const struct Activity activity) {
  store_lanes(record + kRestingLevel, activity.resting_level);
  store_lanes(record + kRest, activity.rest);
  store_lanes(record + kVerdict, activity.verdict);
}

// How far the background may stray.
FUNCTION Lanes level_margin(const struct Model model, const struct Scene scene) {
  return larger(halved(model.level_spread, 3), splat(scene.level_noise));
}

FUNCTION Lanes colour_margin(const struct Model model, const struct Scene scene) {
  return larger(halved(model.colour_spread, 3), splat(scene.colour_noise));
}

// A pixel's place among the levels of the picture and of the background.
struct Surroundings {
  LOCAL const short* now;
  LOCAL const short* usual;
  int down;
};

FUNCTION Lanes level_change(const struct Surroundings around, int x, int y) {
  const int at = y * around.down + x;
  return halved(load_local(around.now + at) - load_local(around.usual + at), 3);
}

FUNCTION Lanes level_step(LOCAL const short* level, int along) {
  return halved(magnitude(load_local(level + along) - load_local(level - along)), 3);
}

FUNCTION Lanes colour_distance(const struct Pixel pixel, Lanes blue, Lanes red) {
  return halved(magnitude(pixel.blue - blue), 3) + halved(magnitude(pixel.red - red), 3);
}

// A shadow takes colour away along with light.
FUNCTION Lanes colour_change_in_shade(const struct Pixel now, const struct Pixel usual,
                                      Lanes change) {
  const Lanes shade = times(lanes_within(change, splat(-1024), splat(0)), 18);
  return smaller(colour_distance(now, usual.blue, usual.red),
                 colour_distance(now, usual.blue + high_product(usual.blue + usual.blue, shade),
                                 usual.red + high_product(usual.red + usual.red, shade)));
}

// Whether the pixel's change stops short a little way to its left or right. That is the side of a
// plain figure, as a shadow's is soft or lies along the ground.
FUNCTION Truth has_side_near(const struct Surroundings around, Lanes size, Lanes least) {
  Lanes steepest = splat(0);
  UNROLLED for (int way = -1; way <= 1; way += 2) {
    Lanes inner = size;
    UNROLLED for (int x = 2; x <= kSideReach; x += 2) {
      const Lanes outer = magnitude(level_change(around, way * x, 0));
      // The padding has no level.
      const Truth is_ground = both(exceeds(size, times(outer, 3)),
                                   exceeds(load_local(around.usual + way * x), splat(0)));
      steepest = larger(steepest, choose(is_ground, smaller(inner, size) - outer, splat(0)));
      inner = outer;
    }
  }
  return exceeds(steepest, larger(least, halved(size, 1)));
}

// What a pixel's difference from the background amounts to.
struct Difference {
  Lanes verdict;
  Truth is_new_colour;
};

FUNCTION struct Difference difference_of(const struct Pixel now, const struct Pixel usual,
                                         const struct Surroundings around, Lanes spread,
                                         Lanes colour_spread, const struct Scene scene,
                                         const struct Thresholds least) {
  const Lanes none = splat(0);
  const Lanes change = level_change(around, 0, 0);
  const Lanes plain_colour_change = colour_distance(now, usual.blue, usual.red);
  const Lanes colour_step = colour_spread + splat(least.colour);

  // A shadow keeps the texture under it, so its change is smooth.
  const Lanes across = magnitude(level_change(around, 1, 0) - level_change(around, -1, 0));
  const Lanes down = magnitude(level_change(around, 0, 1) - level_change(around, 0, -1));
  const Lanes texture = across + down;
  const Truth is_new_texture = exceeds(texture, spread + splat(least.texture));

  // Most pixels are too near the background for any of the tests below.
  struct Difference difference = {none, exceeds(none, none)};
  if (!is_any(
          either(either(exceeds(magnitude(change), spread + splat(least.novel)), is_new_texture),
                 exceeds(plain_colour_change, colour_step))))
    return difference;
  const Truth is_new_level = exceeds(magnitude(change), spread + splat(least.level));

  const Lanes colour_change = colour_change_in_shade(now, usual, change);
  difference.is_new_colour = exceeds(colour_change, colour_step);

  const Truth is_no_shadow =
      either(exceeds(splat(kDarkestShadow), change), exceeds(change, splat(kBrightestGlow)));
  Truth is_sure =
      either(either(difference.is_new_colour, is_new_texture), both(is_new_level, is_no_shadow));
  if (is_any(unless(is_new_level, is_sure)))
    is_sure =
        either(is_sure, both(is_new_level, has_side_near(around, magnitude(change),
                                                         spread + spread + splat(least.moving))));
  const Truth has_changed = either(is_new_level, difference.is_new_colour);

  // An object's edge is where the change falls to about half; the rest is blur.
  const Lanes nearby =
      larger(larger(magnitude(level_change(around, -2, 0)), magnitude(level_change(around, 2, 0))),
             larger(magnitude(level_change(around, 0, -2)), magnitude(level_change(around, 0, 2))));
  const Truth is_firm =
      unless(has_changed, exceeds(high_product(nearby, splat(kEdgeShare)), magnitude(change)));
  const Lanes peak = larger(nearby, magnitude(change));
  // An edge of the background shows as a change where a blurred thing hides it.
  const Lanes edge = larger(smaller(across, level_step(around.now, 1)),
                            smaller(down, level_step(around.now, around.down)));
  const Truth is_crisp = exceeds(edge, peak - high_product(peak, splat(kBlurShare)));
  const Truth is_dark =
      either(both(is_new_level, exceeds(none, change)),
             both(difference.is_new_colour,
                  exceeds(colour_distance(now, none, none), colour_distance(usual, none, none))));

  // Leaves in the wind and a shaking camera show levels that the background has close by.
  Lanes darkest = load_local(around.usual);
  Lanes lightest = darkest;
  UNROLLED for (int y = -2; y <= 2; y += 2) {
    UNROLLED for (int x = -2; x <= 2; x += 2) {
      darkest = smaller(darkest, load_local(around.usual + y * around.down + x));
      lightest = larger(lightest, load_local(around.usual + y * around.down + x));
    }
  }
  const Lanes level = load_local(around.now);
  const Lanes strangeness = halved(larger(darkest - level, level - lightest), 3);
  const Lanes contrast = halved(lightest - darkest, 3);
  // A composite signal's fine detail shimmers in false colours, which a young model has not seen.
  const Lanes fringe =
      scene.age < kYoung ? times(contrast, 4) : high_product(contrast, splat(kFringeShare));
  const Truth is_novel = either(exceeds(strangeness, spread + splat(least.novel)),
                                exceeds(colour_change, colour_step + fringe));
  const Lanes weak_vote = choose(exceeds(splat(scene.is_grey ? kPlainContrast : 0), contrast),
                                 splat(kVotesHeavily), splat(kVotesLightly));
  difference.verdict =
      choose(is_sure, splat(kVotesLightly | kVotesHeavily), choose(is_new_level, weak_vote, none)) |
      choose(is_novel, splat(kIsNovel), none) | choose(is_firm, splat(kIsFirm), none) |
      choose(is_dark, splat(kIsDark), none) |
      choose(both(is_firm, is_crisp), splat(kIsCrisp), none) |
      choose(has_changed, splat(kHasChanged), none);
  return difference;
}

// It takes all levels from the surroundings.
FUNCTION struct Activity judged(const struct Pixel now, const struct Model model,
                                const struct Activity before, const struct Surroundings around,
                                const struct Scene scene, const struct Step step) {
  const Lanes none = splat(0);
  const Lanes spread = level_margin(model, scene);
  const Lanes colour_spread = colour_margin(model, scene);
  const struct Difference difference =
      difference_of(now, model.usual, around, spread, colour_spread, scene, step.thresholds);

  const Lanes level = load_local(around.now);
  const Truth has_moved =
      either(exceeds(halved(magnitude(level - before.resting_level), 3),
                     spread + splat(step.thresholds.moving)),
             unless(difference.is_new_colour, has_bit(before.verdict, kHasChanged)));
  const Truth was_resting = exceeds(before.rest, splat(kRestFrames - 1));
  const Lanes longer_rest =
      smaller(before.rest + choose(was_resting, splat(step.quarter_seconds), splat(1)),
              splat(step.longest_rest));
  const Lanes rest_bits =
      choose(was_resting, none, splat(kIsRestless)) |
      choose(exceeds(splat(step.longest_rest), longer_rest), none, splat(kHasSettled));
  const Lanes blink =
      times((difference.verdict ^ before.verdict) & splat(kHasChanged), kHasBlinked / kHasChanged);
  const struct Activity activity = {
      choose(has_moved, level, before.resting_level), choose(has_moved, none, longer_rest),
      difference.verdict | blink | choose(has_moved, splat(kHasMoved | kIsRestless), rest_bits)};
  if (!is_raining(scene)) return activity;

  // In rain, a pixel that turns lighter is passed over until it has been so for two frames.
  const Truth was_light =
      either(has_bit(before.verdict, kMayBeRain),
             unless(has_bit(before.verdict, kHasChanged), has_bit(before.verdict, kIsDark)));
  const Truth may_be_rain =
      unless(exceeds(halved(level - larger(before.resting_level, load_local(around.usual)), 3),
                     spread + splat(step.thresholds.novel)),
             either(was_light, has_bit(difference.verdict, kIsDark)));
  const struct Activity dry = {choose(may_be_rain, before.resting_level, activity.resting_level),
                               choose(may_be_rain, longer_rest, activity.rest),
                               choose(may_be_rain,
                                      (before.verdict & splat(kVotesLightly | kVotesHeavily |
                                                              kIsNovel | kIsFirm | kIsDark)) |
                                          rest_bits | splat(kMayBeRain),
                                      activity.verdict)};
  return dry;
}

// Goes rate/65536 of the way to `now`, and at least one step.
FUNCTION Lanes approach(Lanes usual, Lanes now, Lanes rate) {
  return usual + high_product(now - usual, rate) - halved(usual - now, 15);
}

FUNCTION struct Pixel choose_pixel(Truth truth, const struct Pixel yes, const struct Pixel no) {
  const struct Pixel pixel = {choose(truth, yes.level, no.level), choose(truth, yes.blue, no.blue),
                              choose(truth, yes.red, no.red)};
  return pixel;
}

// A spread rises quickly to what it sees, but by no more than doubling, and sinks slowly.
FUNCTION Lanes widen(Lanes spread, Lanes seen, Lanes rise, Lanes fall) {
  const Lanes most = smaller(spread + splat(8 * kLevelStep), splat(kWidestSpread / 2));
  const Lanes excess = larger(smaller(seen, most + most) - spread, splat(0));
  return spread + high_product(excess, rise) - high_product(spread, fall);
}

FUNCTION struct Model moved_towards(const struct Model model, const struct Pixel now, Lanes rate,
                                    Lanes rise, Lanes colour_rise, Lanes fall) {
  const struct Pixel usual = model.usual;
  const Lanes colour_change = smaller(colour_distance(now, usual.blue, usual.red), splat(2047));
  const struct Model moved = {
      {approach(usual.level, now.level, rate), approach(usual.blue, now.blue, rate),
       approach(usual.red, now.red, rate)},
      widen(model.level_spread, magnitude(now.level - usual.level), rise, fall),
      widen(model.colour_spread, times(colour_change, 8), colour_rise, fall)};
  return moved;
}

// `bit` is the pixel's in the words of the cover.
FUNCTION struct Model learned(const struct Model model, const struct Pixel now, Lanes verdict,
                              const struct Cover cover, int bit, const struct Scene scene) {
  const int boost = scene.age < kYoung / 2 ? 2 : 1;
  const Lanes free_rise = splat(kFreeRise * boost);
  const Lanes free_rate = splat(scene.is_shifting    ? kShiftingRate
                                : scene.age < kYoung ? kYoungRate
                                                     : kUsualRate);
  if (are_all_zero((cover.guard & splat(bit)) |
                   (verdict & splat(kIsNovel | kHasChanged | kHasBlinked | kMayBeRain))))
    return moved_towards(model, now, free_rate, free_rise, free_rise, splat(kSpreadFall));

  // Leaves and water make thin shapes that come and go. Solid objects teach next to nothing.
  const Lanes none = splat(0);
  const Truth is_guarded = has_bit(cover.guard, bit);
  const Truth is_solid = has_bit(cover.core, bit);
  const Truth is_novel = has_bit(verdict, kIsNovel);
  const Lanes solid_rise = splat(kSolidRise * boost);
  const Lanes thin_rise = choose(is_novel, solid_rise, splat(kThinRise * boost));
  const Lanes rise = choose(is_solid, choose(has_bit(verdict, kHasBlinked), solid_rise, none),
                            choose(is_guarded, choose(has_bit(verdict, kHasMoved), thin_rise, none),
                                   choose(is_novel, splat(kNovelRise * boost), free_rise)));
  // Colour that comes and goes with no change of level is no object.
  const Truth shimmers =
      both(has_bit(verdict, scene.age < kYoung ? kHasChanged : kHasBlinked),
           exceeds(splat(8 * kLevelStep), magnitude(now.level - model.usual.level)));
  const Lanes rate = choose(is_guarded, splat(kThinRate),
                            choose(has_bit(verdict, kHasChanged), splat(kChangedRate), free_rate));
  struct Model next = moved_towards(model, now, rate, rise, choose(shimmers, free_rise, rise),
                                    choose(is_guarded, none, splat(kSpreadFall)));
  Truth is_absorbed =
      either(has_bit(cover.ghosts, bit), both(is_guarded, has_bit(verdict, kHasSettled)));
  // The first picture had its drops too.
  if (is_raining(scene) && scene.age >= kBlindFrames && scene.age < 2 * kBlindFrames)
    is_absorbed = either(is_absorbed, unless(has_bit(verdict, kIsDark), is_solid));
  next.usual = choose_pixel(is_absorbed, now, choose_pixel(is_solid, model.usual, next.usual));
  if (is_raining(scene)) {
    const Truth may_be_rain = has_bit(verdict, kMayBeRain);
    next.usual = choose_pixel(may_be_rain, model.usual, next.usual);
    next.level_spread = choose(may_be_rain, model.level_spread, next.level_spread);
    next.colour_spread = choose(may_be_rain, model.colour_spread, next.colour_spread);
  }
  return next;
}
