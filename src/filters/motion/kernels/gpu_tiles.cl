// The launches of one frame on a GPU, where a group takes a tile of one band. Each launch waits for
// the one before, and that wait is much of its time. So every group works out for itself what it
// needs of the scene and of the shapes round its tile. cpu_bands.h has the same kernels.

struct Place {
  int item;  // in its group
  int left;
  int band;
  int column;  // in the tile
  int row;     // the first, in the band
  int x;
  int y;
};

FUNCTION struct Place place_in_band(int band) {
  const int item = item_in_group();
  const int left = group_column() * kTile;
  const int column = item & (kTile - 1);
  const int row = item / kTile * kItemRows;
  const struct Place place = {item, left, band, column, row, left + column, band * kBandRows + row};
  return place;
}

// Few enough registers for a large GPU to hold all the tiles of an SD picture.
#ifdef __CUDACC__
#define SEVEN_AT_ONCE __launch_bounds__(kTileItems, 7)
#else
#define SEVEN_AT_ONCE
#endif

#define EACH_ITEM_ROW(i) UNROLLED for (int i = 0; i < kItemRows; ++i)
// Shares `count` jobs among a group's items.
#define EACH_JOB(job, place, count)                                            \
  UNROLLED for (int turn = 0, job = (place).item; turn * kTileItems < (count); \
                ++turn, job += kTileItems) if (job < (count))

enum { kLumaColumns = kTile + 2, kLumaCells = kLumaColumns * (kBandRows + 2) };

// The tile's luma with a pixel all round, and its chroma. The picture's edges are repeated.
FUNCTION void fetch_tile(GLOBAL const uchar* input, GLOBAL uchar* picture, LOCAL uchar* luma,
                         const struct Intake intake, const struct Place place) {
  const struct Layout layout = intake.layout;
  const int top = place.band * kBandRows;
  const int left = place.left + 2 * (place.item % (kTile / 2));
  const int row = top + 2 * (place.item / (kTile / 2));
  const int chroma_x = min(left, layout.width - 1) >> 1;
  const int chroma_y = min(row, layout.height - 1) >> 1;
  int blue;
  int red;
  if (is_plain(intake)) {
    GLOBAL const uchar* chroma =
        input + (intake.width * intake.height + chroma_y * intake.chroma_width + chroma_x);
    blue = chroma[0];
    red = chroma[intake.chroma_width * intake.chroma_height];
    uchar samples[kLumaCells / kTileItems + 1];
    EACH_JOB (cell, place, kLumaCells) {
      samples[turn] =
          input[clamp(top - 1 + cell / kLumaColumns, 0, layout.height - 1) * layout.width +
                clamp(place.left - 1 + cell % kLumaColumns, 0, layout.width - 1)];
    }
    EACH_JOB (cell, place, kLumaCells) luma[cell] = samples[turn];
  } else {
    blue = chroma_of(input, intake, 1, chroma_x, chroma_y);
    red = chroma_of(input, intake, 2, chroma_x, chroma_y);
    for (int cell = place.item; cell < kLumaCells; cell += kTileItems) {
      luma[cell] = (uchar)luma_of(input, intake,
                                  clamp(place.left - 1 + cell % kLumaColumns, 0, layout.width - 1),
                                  clamp(top - 1 + cell / kLumaColumns, 0, layout.height - 1));
    }
  }
  picture[blue_at(layout, left, row)] = (uchar)blue;
  picture[red_at(layout, left, row)] = (uchar)red;
}

// In the survey's rows, a group takes one row of points.
KERNEL survey_and_take_in(INPUT(picture), INPUT(model), INPUT(bits), INPUT(next_input),
                          OUTPUT(state), OUTPUT(next_picture), const struct SurveyLaunch task) {
  SHARED int counts[kSurveyCounts];
  SHARED uchar luma[kLumaCells];
  const struct Layout layout = task.intake.layout;
  const struct Place place = place_in_band(group_row() - task.survey_rows);
  const int points_row = (group_row() * layout.columns + place.left) / kTile;
  const int surveys = place.band < 0 && points_row < kSurveySide;
  if (surveys) {
    EACH_JOB (i, place, kSurveyCounts) counts[i] = 0;
  }
  if (place.band >= 0) fetch_tile(BYTES(next_input), BYTES(next_picture), luma, task.intake, place);
  wait_for_group();
  if (surveys && place.item < kSurveySide) {
    survey_point((LOCAL struct Survey*)counts, BYTES(picture), KNOWN_VALUES(model),
                 KNOWN_VALUES(bits), layout, KNOWN_STATE(state)->scene, place.item, points_row);
  }
  if (place.band >= 0) {
    LOCAL const uchar* own = luma + (place.row + 1) * kLumaColumns + place.column + 1;
    Lanes levels[kItemRows];
    EACH_ITEM_ROW (i) levels[i] = level_of(own + i * kLumaColumns, kLumaColumns, layout.black);
    EACH_ITEM_ROW (i) {
      store_lanes(VALUES(next_picture) + pixel_at(layout, place.x, place.y + i), levels[i]);
    }
  }
  wait_for_group();
  if (!surveys) return;
  EACH_JOB (i, place, kSurveyCounts) {
    if (counts[i] != 0) shared_add((GLOBAL int*)BYTES(state) + i, counts[i]);
  }
}

// A tile's levels are fetched in fours, with two rows and kSideReach columns all round.
enum {
  kFoursAcross = (kTile + 2 * kSideReach) / 4,
  kFours = kFoursAcross * (kBandRows + 4),
  kLevelColumns = 4 * kFoursAcross,
};

KERNEL SEVEN_AT_ONCE judge_pixels(INPUT(picture), INPUT(state), OUTPUT(next_state), OUTPUT(model),
                                  OUTPUT(bits), OUTPUT(report), const struct Step step) {
  enum { kStateCounts = sizeof(struct SceneState) / sizeof(int) };
  SHARED int known_counts[kStateCounts];
  SHARED int best_rank;
  SHARED ulong fours[2][kFours];
  SHARED int words[kPlanesOfVerdict / 2][kTile];  // two planes for each item of a column
  const struct Layout layout = step.layout;
  const struct Place place = place_in_band(group_row());
  LOCAL struct SceneState* known = (LOCAL struct SceneState*)known_counts;
  const int is_first_group = place.left == 0 && place.band == 0;

  // All is asked for at once, and arrives while the scene is judged.
  int counts[2];
  EACH_JOB (i, place, kStateCounts) counts[turn] = ((GLOBAL const int*)BYTES(state))[i];
  ulong fetched[2][2];
  EACH_JOB (four, place, kFours) {
    const int at = pixel_at(layout, place.left + 4 * (four % kFoursAcross) - kSideReach,
                            place.band * kBandRows + four / kFoursAcross - 2);
    fetched[turn][0] = *(GLOBAL const ulong*)(KNOWN_VALUES(picture) + at);
    fetched[turn][1] = *(GLOBAL const ulong*)(VALUES(model) + at);
  }
  GLOBAL short* record = VALUES(model) + record_at(layout, place.x, place.y);
  GLOBAL short* usual = VALUES(model) + pixel_at(layout, place.x, place.y);
  const int record_step = kRecordFields * layout.columns;
  struct Pixel pixels[kItemRows];
  struct Model models[kItemRows];
  struct Activity activities[kItemRows];
  EACH_ITEM_ROW (i) {
    pixels[i] = load_pixel(BYTES(picture), layout, place.x, place.y + i);
    models[i] = load_model(usual + i * layout.stride, record + i * record_step);
    activities[i] = load_activity(record + i * record_step);
  }

  EACH_JOB (i, place, kStateCounts) known_counts[i] = counts[turn];
  if (place.item == 0) best_rank = 0;
  words[place.row / kItemRows][place.column] = 0;
  wait_for_group();
  if (place.item < kGainBins) local_max(&best_rank, rank_of_window(&known->survey, place.item));
  wait_for_group();
  if (place.item == kTileItems - 1) known->scene = next_scene(known, best_rank, step.is_first);
  EACH_JOB (four, place, kFours) {
    fours[0][four] = fetched[turn][0];
    fours[1][four] = fetched[turn][1];
  }
  wait_for_group();
  const struct Scene scene = known->scene;
  if (is_first_group) {
    EACH_JOB (i, place, kSurveyCounts) ((GLOBAL int*)BYTES(next_state))[i] = 0;
    if (place.item == 0) {
      ((GLOBAL struct SceneState*)BYTES(next_state))->scene = scene;
      start_report(BYTES(report), scene, step.warp);
    }
  }

  LOCAL const short* levels = (LOCAL const short*)fours[0];
  LOCAL short* usual_levels = (LOCAL short*)fours[1];
  if (is_adjusted(scene)) {
    for (int i = place.item; i < 4 * kFours; i += kTileItems)
      usual_levels[i] = (short)adjusted_level(usual_levels[i], levels[i], scene);
  }
  wait_for_group();
  const int own = (place.row + 2) * kLevelColumns + place.column + kSideReach;
  if (is_adjusted(scene)) {
    EACH_ITEM_ROW (i) {
      pixels[i].level = levels[own + i * kLevelColumns];
      adjust_record(record + i * record_step, pixels[i], scene);
      usual[kAdjustedLevel * layout.plane_size + i * layout.stride] =
          usual_levels[own + i * kLevelColumns];
      models[i] = load_model(usual + i * layout.stride, record + i * record_step);
      activities[i] = load_activity(record + i * record_step);
    }
  }

  // An item's verdicts lie a byte apart.
  uint verdicts = 0;
  EACH_ITEM_ROW (i) {
    const int at = own + i * kLevelColumns;
    const struct Surroundings around = {levels + at, usual_levels + at, kLevelColumns};
    const struct Activity before = activities[i];
    const struct Activity after = judged(pixels[i], models[i], before, around, scene, step);
    if (after.verdict != before.verdict || after.rest != before.rest ||
        after.resting_level != before.resting_level)
      store_activity(record + i * record_step, after);
    verdicts |= (uint)(after.verdict & heeded_bits(scene)) << 8 * i;
  }
  if (verdicts != 0) {
    UNROLLED for (int pair = 0; pair < kPlanesOfVerdict / 2; ++pair) {
      // The product brings the four bits together.
      const uint low = (verdicts >> 2 * pair & 0x01010101) * 0x10204080 >> 28;
      const uint high = (verdicts >> (2 * pair + 1) & 0x01010101) * 0x10204080 >> 28;
      local_or(&words[pair][place.column], (int)((low | high << kBandRows) << place.row));
    }
  }
  wait_for_group();
  const int pair = place.row / kItemRows;
  UNROLLED for (int i = 0; i < 2; ++i) {
    const int plane = plane_of_verdict(2 * pair + i, step.slot);
    store_lanes(VALUES(bits) + word_at(layout, plane, place.x, place.band),
                words[pair][place.column] >> kBandRows * i);
  }
}

// Shapes are made for the columns within kShapeReach of a tile. Two items count the votes of each,
// on 32 rows apiece.
enum {
  kShapeReach = kVoteReach + kCleaningReach + kCoverReach,
  kShapeColumns = kTile + 2 * kShapeReach,
  kHalfItems = kTileItems / 2,
};

struct Shapes {
  int votes[2][kTileItems];  // light and heavy
  uint voted[kTileItems];
  Strip objects[kHalfItems];
  Strip narrowed[kHalfItems];
};

// Rows -20 to 11 of a band in the first half of the items, and rows 4 to 35 in the second.
FUNCTION int fetch_votes(GLOBAL const short* bits, int plane, const struct Layout layout,
                         const struct Place place) {
  const int half_number = place.item / kHalfItems;
  const int column = min(place.item % kHalfItems, kShapeColumns - 1);
  GLOBAL const short* word = bits + word_at(layout, plane, place.left - kShapeReach + column,
                                            place.band + 2 * half_number - 2);
  const int skipped = 12 - 8 * half_number;
  return (int)((uint)load_words(word) >> skipped |
               (uint)load_words(word + layout.stride) << (kBandRows - skipped) |
               (uint)load_words(word + 2 * layout.stride) << (2 * kBandRows - skipped));
}

FUNCTION struct Count count_round(LOCAL const int* votes) {
  Lanes columns[kVoteSide];
  UNROLLED for (int x = 0; x < kVoteSide; ++x) columns[x] = votes[x - kVoteReach];
  const struct Count across = count_of_five(columns);
  struct Count rows[kVoteSide];
  UNROLLED for (int y = 0; y < kVoteSide; ++y) {
    UNROLLED for (int i = 0; i < 8; ++i) {
      const uint digit = (uint)across.digits[i];
      rows[y].digits[i] =
          (int)(y < kVoteReach ? digit << (kVoteReach - y) : digit >> (y - kVoteReach));
    }
  }
  return sum_of_five(rows);
}

FUNCTION int is_within_shapes(int column, int margin) {
  return column >= margin && column < kShapeColumns - margin;
}

FUNCTION void count_votes(LOCAL struct Shapes* shapes, int item) {
  uint voted = 0;
  if (is_within_shapes(item % kHalfItems, kVoteReach)) {
    // Light votes alone are never enough.
    LOCAL const int* heavy = shapes->votes[1] + item;
    if ((heavy[-2] | heavy[-1] | heavy[0] | heavy[1] | heavy[2]) != 0)
      voted = (uint)has_enough_votes(count_round(shapes->votes[0] + item), count_round(heavy));
  }
  shapes->voted[item] = voted;
}

FUNCTION Strip voted_strip(LOCAL const struct Shapes* shapes, int column) {
  return (Strip)(shapes->voted[column + kHalfItems] >> 4) << 32 | shapes->voted[column] << 4;
}

FUNCTION void clean_votes(LOCAL struct Shapes* shapes, int column) {
  if (!is_within_shapes(column, kVoteReach + kCleaningReach)) return;
  Strip objects = 0;
  Strip narrowed = 0;
  if (!is_empty(voted_strip(shapes, column))) {
    Strip voted[2 * kCleaningReach + 1];
    UNROLLED for (int x = -kCleaningReach; x <= kCleaningReach; ++x) {
      voted[x + kCleaningReach] = voted_strip(shapes, column + x);
    }
    objects = objects_among(voted);
    narrowed = shrunk(objects, kCoreReach);
  }
  shapes->objects[column] = objects;
  shapes->narrowed[column] = narrowed;
}

// The whole group calls this. It writes the planes of objects and of the guard.
FUNCTION struct Cover find_cover(LOCAL struct Shapes* shapes, int light, int heavy,
                                 GLOBAL short* bits, const struct Step step,
                                 const struct Place place) {
  shapes->votes[0][place.item] = light;
  shapes->votes[1][place.item] = heavy;
  wait_for_group();
  count_votes(shapes, place.item);
  wait_for_group();
  clean_votes(shapes, place.item);
  wait_for_group();
  const int own = kShapeReach + place.column;
  LOCAL const Strip* objects = shapes->objects + own;
  struct Cover cover = {guard_of(objects[-1], objects[0], objects[1]), 0, 0};
  if (cover.guard != 0) {
    Strip columns[2 * kCoverReach + 1];
    UNROLLED for (int x = -kCoverReach; x <= kCoverReach; ++x) {
      columns[x + kCoverReach] = shapes->narrowed[own + x];
    }
    cover.core = core_of(columns);
  }
  if (place.row == 0) {
    const int plane = of_frame(kObjects, step.slot);
    store_lanes(bits + word_at(step.layout, plane, place.x, place.band), own_word(*objects));
    store_lanes(bits + word_at(step.layout, kGuard, place.x, place.band), cover.guard);
  }
  return cover;
}

// What an item's pixels learn from, fetched before the cover is known.
struct ModelInput {
  struct Scene scene;
  struct Pixel pixels[kItemRows];
  struct Model models[kItemRows];
  Lanes verdicts[kItemRows];
};

FUNCTION struct ModelInput fetch_model_input(GLOBAL const uchar* picture, GLOBAL const short* model,
                                             const struct Scene scene, const struct Layout layout,
                                             const struct Place place) {
  struct ModelInput fetched;
  fetched.scene = scene;
  GLOBAL const short* record = model + record_at(layout, place.x, place.y);
  GLOBAL const short* usual =
      model + usual_plane(layout, scene) + pixel_at(layout, place.x, place.y);
  EACH_ITEM_ROW (i) {
    fetched.pixels[i] = load_pixel(picture, layout, place.x, place.y + i);
    fetched.verdicts[i] = load_lanes(record + kVerdict);
    fetched.models[i] = load_model(usual + i * layout.stride, record);
    record += kRecordFields * layout.columns;
  }
  return fetched;
}

FUNCTION void update_model(GLOBAL short* model, const struct ModelInput fetched,
                           const struct Cover cover, const struct Layout layout,
                           const struct Place place) {
  GLOBAL short* record = model + record_at(layout, place.x, place.y);
  GLOBAL short* usual = model + pixel_at(layout, place.x, place.y);
  EACH_ITEM_ROW (i) {
    store_model(usual + i * layout.stride, record,
                learned(fetched.models[i], fetched.pixels[i], fetched.verdicts[i], cover,
                        1 << (place.row + i), fetched.scene));
    record += kRecordFields * layout.columns;
  }
}

KERNEL SEVEN_AT_ONCE shape_and_learn(INPUT(picture), INPUT(state), OUTPUT(model), OUTPUT(bits),
                                     const struct Step step) {
  SHARED struct Shapes shapes;
  const struct Place place = place_in_band(group_row());
  const int light = fetch_votes(VALUES(bits), kLightVotes, step.layout, place);
  const int heavy = fetch_votes(VALUES(bits), kHeavyVotes, step.layout, place);
  const struct ModelInput fetched = fetch_model_input(
      BYTES(picture), VALUES(model), KNOWN_STATE(state)->scene, step.layout, place);
  const struct Cover cover = find_cover(&shapes, light, heavy, VALUES(bits), step, place);
  update_model(VALUES(model), fetched, cover, step.layout, place);
}

// In a frame with a hunt for ghosts, these three and link_runs take the place of shape_and_learn.
KERNEL find_suspects(OUTPUT(bits), OUTPUT(nodes), const struct Step step) {
  SHARED struct Shapes shapes;
  SHARED int suspects[kLookBack + kTile];
  const struct Layout layout = step.layout;
  const struct Place place = place_in_band(group_row());
  const int light = fetch_votes(VALUES(bits), kLightVotes, layout, place);
  const int heavy = fetch_votes(VALUES(bits), kHeavyVotes, layout, place);
  // The first items take a column each, from kLookBack before the tile.
  const int column = min(place.item, kLookBack + kTile - 1) - kLookBack;
  const Strip restless = load_strip(
      VALUES(bits) + word_at(layout, kRestless, place.left + column, place.band), layout.stride);
  const struct Cover cover = find_cover(&shapes, light, heavy, VALUES(bits), step, place);
  if (place.item < kLookBack + kTile) {
    suspects[place.item] =
        column < -kCoverReach ? 0 : suspects_of(shapes.objects[kShapeReach + column], restless);
  }
  wait_for_group();
  if (place.row != 0) return;
  struct Word word = word_in(layout, kSuspects, 0, place.x, place.band);
  word.bits = suspects[kLookBack + place.column];
  store_lanes(VALUES(bits) + word.at, word.bits);
  store_lanes(VALUES(bits) + word_at(layout, kCore, place.x, place.band), cover.core);
  if (word.bits == 0) return;
  int left[kLookBack];
  UNROLLED for (int i = 0; i < kLookBack; ++i) left[i] = suspects[kLookBack + place.column - 1 - i];
  start_nodes(NODES(nodes), word, left);
}

// The launch has the columns kOutlineParts times over.
KERNEL weigh_outlines(INPUT(picture), INPUT(state), INPUT(model), INPUT(bits), OUTPUT(nodes),
                      const struct Step step) {
  enum { kRows = kBandRows / kOutlineParts };
  const int part = item_column() / kTile % kOutlineParts;
  const int x = item_column() / (kTile * kOutlineParts) * kTile + item_column() % kTile;
  weigh_outline(BYTES(picture), KNOWN_VALUES(model), KNOWN_VALUES(bits), NODES(nodes),
                KNOWN_STATE(state)->scene, step,
                suspects_at(KNOWN_VALUES(bits), step.layout, x, group_row()),
                ((1 << kRows) - 1) << kRows * part);
}

KERNEL absorb_and_learn(INPUT(picture), INPUT(state), INPUT(bits), OUTPUT(model), OUTPUT(nodes),
                        const struct Step step) {
  const struct Layout layout = step.layout;
  const struct Place place = place_in_band(group_row());
  const struct Word suspects = suspects_at(KNOWN_VALUES(bits), layout, place.x, place.band);
  struct Cover cover = {
      load_words(KNOWN_VALUES(bits) + word_at(layout, kGuard, place.x, place.band)),
      load_words(KNOWN_VALUES(bits) + word_at(layout, kCore, place.x, place.band)), 0};
  const struct ModelInput fetched =
      fetch_model_input(BYTES(picture), VALUES(model), KNOWN_STATE(state)->scene, layout, place);
  cover.ghosts = ghosts_among(NODES(nodes), suspects);
  update_model(VALUES(model), fetched, cover, layout, place);
}
