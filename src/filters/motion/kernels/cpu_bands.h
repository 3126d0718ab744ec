// The kernels of gpu_tiles.cl on the CPU, where a task takes some whole bands. cpu_kernels.cc
// includes this once for each instruction set.

struct Bands : Item {
  template <class Value>
  static Value* buffer(const CpuTask& task, size_t index) {
    return reinterpret_cast<Value*>(task.buffers[index]);
  }
  static int first_band(const CpuTask& task) { return static_cast<int>(task.first_row); }
  static int end_band(const CpuTask& task) { return static_cast<int>(task.end_row); }

  static void survey_and_take_in(const CpuTask& task) {
    const auto [intake, survey_rows] = task.parameters_as<SurveyLaunch>();
    if (first_band(task) < survey_rows) {
      auto* state = buffer<SceneState>(task, 4);
      const int tiles = intake.layout.columns / kTile;
      Survey survey{};
      for (int row = first_band(task) * tiles;
           row < std::min<int>(end_band(task) * tiles, kSurveySide); ++row) {
        for (int column = 0; column < kSurveySide; ++column) {
          survey_point(&survey, buffer<uchar>(task, 0), buffer<int16_t>(task, 1),
                       buffer<int16_t>(task, 2), intake.layout, state->scene, column, row);
        }
      }
      const auto counts = std::bit_cast<std::array<int, kSurveyCounts>>(survey);
      for (size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] != 0) shared_add(buffer<int>(task, 4) + i, counts[i]);
      }
    }
    take_in(buffer<uchar>(task, 3), buffer<uchar>(task, 5), intake,
            std::max(first_band(task) - survey_rows, 0) * kBandRows,
            (end_band(task) - survey_rows) * kBandRows);
  }

  // Adjusts a band's model, and gives its levels with the two rows either side, which other tasks
  // may be adjusting too.
  static HWY_NOINLINE void adjust_band(const uchar* picture, int16_t* model, const Layout layout,
                                       const Scene scene, int top, std::vector<int16_t>& usual) {
    usual.resize((kBandRows + 2 * kPaddingRows + 1) * layout.stride);
    for (int row = -kPaddingRows; row < kBandRows + kPaddingRows; ++row) {
      for (int x = 0; x < layout.columns; x += kLanes) {
        const int at = pixel_at(layout, x, top + row);
        const Lanes level =
            adjusted_level(load_lanes(model + at),
                           load_lanes(reinterpret_cast<const int16_t*>(picture) + at), scene);
        store_lanes(&usual[pixel_at(layout, x, row)], level);
        if (row < 0 || row >= kBandRows) continue;
        store_lanes(model + kAdjustedLevel * layout.plane_size + at, level);
        adjust_record(model + record_at(layout, x, top + row),
                      load_pixel(picture, layout, x, top + row), scene);
      }
    }
  }

  static HWY_FLATTEN void judge_row(const uchar* picture, int16_t* model, const int16_t* usual,
                                    const Scene scene, const Step step, int y) {
    const Layout layout = step.layout;
    const int16_t* levels = reinterpret_cast<const int16_t*>(picture) + pixel_at(layout, 0, y);
    for (int x = 0; x < layout.columns; x += kLanes) {
      int16_t* record = model + record_at(layout, x, y);
      store_activity(record, judged(load_pixel(picture, layout, x, y),
                                    load_model(usual + x, record), load_activity(record),
                                    {levels + x, usual + x, layout.stride}, scene, step));
    }
  }

  static void gather_verdicts(const int16_t* model, int16_t* bits, const Step step, int heeded,
                              int band) {
    const Layout layout = step.layout;
    for (int x = 0; x < layout.columns; x += kLanes) {
      const int16_t* verdicts = model + record_at(layout, x, band * kBandRows) + kVerdict;
      // Rows eight apart share a word, so that each step moves a bit of both.
      constexpr int kHalf = kBandRows / 2;
      const ptrdiff_t down = kRecordFields * layout.columns;
      Lanes pairs[kHalf];
      Lanes any = splat(0);
      for (int row = 0; row < kHalf; ++row) {
        pairs[row] = (load_lanes(verdicts + row * down) & splat(heeded)) |
                     raised(load_lanes(verdicts + (row + kHalf) * down) & splat(heeded), kHalf);
        any = any | pairs[row];
      }
      const bool is_quiet = are_all_zero(any);
      for (int bit = 0; bit < kPlanesOfVerdict; ++bit) {
        Lanes word = splat(0);
        for (int row = kHalf - 1; row >= 0 && !is_quiet; --row)
          word = (word + word) | (lowered(pairs[row], bit) & splat(0x0101));
        store_lanes(bits + word_at(layout, plane_of_verdict(bit, step.slot), x, band), word);
      }
    }
  }

  static void judge_pixels(const CpuTask& task) {
    const auto step = task.parameters_as<Step>();
    const Layout layout = step.layout;
    const auto* picture = buffer<uchar>(task, 0);
    const auto* state = buffer<SceneState>(task, 1);
    auto* model = buffer<int16_t>(task, 3);
    int best_rank = 0;
    for (int bin = 0; bin < kGainBins; ++bin)
      best_rank = std::max(best_rank, rank_of_window(&state->survey, bin));
    const Scene scene = next_scene(state, best_rank, step.is_first);
    if (first_band(task) == 0) {
      *buffer<SceneState>(task, 2) = {.scene = scene};
      start_report(buffer<uchar>(task, 5), scene, step.warp);
    }
    std::vector<int16_t> adjusted;
    for (int band = first_band(task); band < end_band(task); ++band) {
      const int top = band * kBandRows;
      const int16_t* usual = model + top * layout.stride;
      if (is_adjusted(scene)) {
        adjust_band(picture, model, layout, scene, top, adjusted);
        usual = adjusted.data();
      }
      for (int row = 0; row < kBandRows; ++row)
        judge_row(picture, model, usual + pixel_at(layout, 0, row), scene, step, top + row);
      gather_verdicts(model, buffer<int16_t>(task, 4), step, heeded_bits(scene), band);
    }
  }

  FUNCTION Count count_round(const int16_t* votes, int stride) {
    Count bands[3];
    UNROLLED for (int band = 0; band < 3; ++band) {
      Lanes columns[kVoteSide];
      UNROLLED for (int x = 0; x < kVoteSide; ++x) {
        columns[x] = load_words(votes + (band - 1) * stride + x - kVoteReach);
      }
      bands[band] = count_of_five(columns);
    }
    Count rows[kVoteSide] = {bands[1], bands[1], bands[1], bands[1], bands[1]};
    UNROLLED for (int i = 0; i < 3; ++i) {
      const Strip digit{bands[0].digits[i], bands[1].digits[i], bands[2].digits[i]};
      UNROLLED for (int y = 1; y <= kVoteReach; ++y) {
        rows[kVoteReach - y].digits[i] = moved_down(digit, y).own;
        rows[kVoteReach + y].digits[i] = moved_up(digit, y).own;
      }
    }
    return sum_of_five(rows);
  }

  // A task's own plane of bits, for its bands and those within `reach`.
  class Plane {
   public:
    Plane(const CpuTask& task, const Layout& layout, int reach)
        : first(std::max(first_band(task) - reach, 0)),
          end(std::min(end_band(task) + reach, layout.bands)),
          stride_(layout.stride),
          words_((end - first + 3) * stride_) {}

    int16_t* at(int x, int band) { return &words_[(band - first + 1) * stride_ + kTile + x]; }

    const int first;
    const int end;

   private:
    int stride_;
    std::vector<int16_t> words_;
  };

  static HWY_NOINLINE Plane find_objects(const CpuTask& task, const int16_t* bits,
                                         const Layout layout) {
    const int stride = layout.stride;
    Plane voted(task, layout, 2);
    for (int band = voted.first; band < voted.end; ++band) {
      for (int x = 0; x < layout.columns; x += kLanes) {
        const int16_t* heavy = bits + word_at(layout, kHeavyVotes, x, band);
        // Light votes alone are never enough.
        Strip any = load_strip(heavy - kVoteReach, stride);
        for (int i = 1 - kVoteReach; i <= kVoteReach; ++i)
          any = joined(any, load_strip(heavy + i, stride));
        if (are_all_zero(grown(any, kVoteReach).own)) continue;
        const int16_t* light = bits + word_at(layout, kLightVotes, x, band);
        store_lanes(voted.at(x, band),
                    has_enough_votes(count_round(light, stride), count_round(heavy, stride)));
      }
    }
    Plane objects(task, layout, 1);
    for (int band = objects.first; band < objects.end; ++band) {
      for (int x = 0; x < layout.columns; x += kLanes) {
        const int16_t* word = voted.at(x, band);
        if (is_empty(load_strip(word, stride))) continue;
        Strip columns[2 * kCleaningReach + 1];
        UNROLLED for (int i = -kCleaningReach; i <= kCleaningReach; ++i) {
          columns[i + kCleaningReach] = load_strip(word + i, stride);
        }
        store_lanes(objects.at(x, band), objects_among(columns).own);
      }
    }
    return objects;
  }

  // Writes a band of the planes of objects, of the guard and of the core.
  static HWY_NOINLINE void find_cover(Plane& objects, int16_t* bits, const Step step, int band) {
    const Layout layout = step.layout;
    const int stride = layout.stride;
    for (int x = 0; x < layout.columns; x += kLanes) {
      const int16_t* word = objects.at(x, band);
      const Lanes guard = guard_of(load_strip(word - 1, stride), load_strip(word, stride),
                                   load_strip(word + 1, stride));
      Lanes core = splat(0);
      if (!are_all_zero(guard)) {
        Strip columns[2 * kCoverReach + 1];
        for (int i = -kCoverReach; i <= kCoverReach; ++i)
          columns[i + kCoverReach] = shrunk(load_strip(word + i, stride), kCoreReach);
        core = core_of(columns);
      }
      store_lanes(bits + word_at(layout, of_frame(kObjects, step.slot), x, band), load_words(word));
      store_lanes(bits + word_at(layout, kGuard, x, band), guard);
      store_lanes(bits + word_at(layout, kCore, x, band), core);
    }
  }

  static HWY_NOINLINE HWY_FLATTEN void learn_band(const uchar* picture, int16_t* model,
                                                  const int16_t* bits, const int16_t* ghosts,
                                                  const Layout layout, const Scene scene,
                                                  int band) {
    const int16_t* guard = bits + word_at(layout, kGuard, 0, band);
    const int16_t* core = bits + word_at(layout, kCore, 0, band);
    const int16_t* usual = model + usual_plane(layout, scene);
    for (int row = 0; row < kBandRows; ++row) {
      const int y = band * kBandRows + row;
      for (int x = 0; x < layout.columns; x += kLanes) {
        const int at = pixel_at(layout, x, y);
        int16_t* record = model + record_at(layout, x, y);
        const Cover cover{load_words(guard + x), load_words(core + x), load_words(ghosts + x)};
        store_model(model + at, record,
                    learned(load_model(usual + at, record), load_pixel(picture, layout, x, y),
                            load_lanes(record + kVerdict), cover, 1 << row, scene));
      }
    }
  }

  static void shape_and_learn(const CpuTask& task) {
    const auto step = task.parameters_as<Step>();
    auto* bits = buffer<int16_t>(task, 3);
    Plane objects = find_objects(task, bits, step.layout);
    const std::vector<int16_t> no_ghosts(step.layout.columns);
    for (int band = first_band(task); band < end_band(task); ++band) {
      find_cover(objects, bits, step, band);
      learn_band(buffer<uchar>(task, 0), buffer<int16_t>(task, 2), bits, no_ghosts.data(),
                 step.layout, buffer<SceneState>(task, 1)->scene, band);
    }
  }

  template <class Visit>
  static HWY_INLINE void visit_suspects(const int16_t* bits, const Layout& layout, int band,
                                        const Visit& visit) {
    visit_words(bits + word_at(layout, kSuspects, 0, band), layout.columns,
                [&](int x) HWY_ATTR { visit(suspects_at(bits, layout, x, band)); });
  }

  static void find_suspects(const CpuTask& task) {
    const auto step = task.parameters_as<Step>();
    const Layout layout = step.layout;
    auto* bits = buffer<int16_t>(task, 0);
    Plane objects = find_objects(task, bits, layout);
    for (int band = first_band(task); band < end_band(task); ++band) {
      find_cover(objects, bits, step, band);
      for (int x = 0; x < layout.columns; x += kLanes) {
        store_lanes(
            bits + word_at(layout, kSuspects, x, band),
            suspects_of(load_strip(objects.at(x, band), layout.stride),
                        load_strip(bits + word_at(layout, kRestless, x, band), layout.stride)));
      }
      visit_suspects(bits, layout, band, [&](const Word& word) HWY_ATTR {
        start_word(buffer<int>(task, 1), bits, word);
      });
    }
  }

  static void weigh_outlines(const CpuTask& task) {
    const auto step = task.parameters_as<Step>();
    const auto* bits = buffer<int16_t>(task, 3);
    for (int band = first_band(task); band < end_band(task); ++band) {
      visit_suspects(bits, step.layout, band, [&](const Word& word) HWY_ATTR {
        weigh_outline(buffer<uchar>(task, 0), buffer<int16_t>(task, 2), bits, buffer<int>(task, 4),
                      buffer<SceneState>(task, 1)->scene, step, word, word.bits);
      });
    }
  }

  static void absorb_and_learn(const CpuTask& task) {
    const Layout layout = task.parameters_as<Step>().layout;
    const auto* bits = buffer<int16_t>(task, 2);
    std::vector<int16_t> ghosts;
    for (int band = first_band(task); band < end_band(task); ++band) {
      ghosts.assign(layout.columns, 0);
      visit_suspects(bits, layout, band, [&](const Word& word) HWY_ATTR {
        ghosts[word.x] = static_cast<int16_t>(ghosts_among(buffer<int>(task, 4), word));
      });
      learn_band(buffer<uchar>(task, 0), buffer<int16_t>(task, 3), bits, ghosts.data(), layout,
                 buffer<SceneState>(task, 1)->scene, band);
    }
  }
};
