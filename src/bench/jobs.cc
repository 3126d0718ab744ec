#include <cmath>
#include <cstring>
#include <random>

#include "bench/trial.h"
#include "filters/apply/user_kernel.h"
#include "filters/beam/mapping/time_map.h"
#include "filters/beam/steering/delay_sum.h"
#include "filters/deinterlace/deinterlacer.h"
#include "filters/motion/detector.h"
#include "filters/remap/remap.h"
#include "filters/smoke/simulation.h"

namespace headrace::bench {
namespace {

constexpr int kClipFrames = 16;
constexpr int64_t kSampleRate = 48000;

template <class Op, class... Arguments>
Rig rig_of(Arguments&&... arguments) {
  Rig rig;
  rig.operators.push_back(std::make_unique<Op>(std::forward<Arguments>(arguments)...));
  return rig;
}

// A textured block crosses a textured wall, a field at a time. Grain keeps every pixel busy.
Case video_case(Plane size) {
  Case made{make_video_format({{size.columns, size.rows, ColourModel::yuv, 1, 1}}, {25, 1})};
  made.clip.resize(kClipFrames * made.format.frame_stride());
  uint32_t grain = 1;
  for (int frame = 0; frame < kClipFrames; ++frame) {
    std::byte* to = &made.clip[frame * made.format.frame_stride()];
    for (const Plane plane : made.format.planes) {
      for (int y = 0; y < plane.rows; ++y) {
        const int left = (2 * frame + y % 2) * plane.columns / 64;
        const int width = 3 * y / plane.rows == 1 ? plane.columns / 6 : 0;
        for (int x = 0; x < plane.columns; ++x) {
          grain = grain * 1664525 + 1013904223;
          const int shade = x >= left && x < left + width ? 160 + ((x - left + y / 3) & 63)
                                                          : 60 + ((x / 2 ^ y / 2) & 31);
          *to++ = static_cast<std::byte>(shade + (grain >> 30));
        }
      }
    }
  }
  return made;
}

Case noise_case(StreamFormat format, size_t frames) {
  Case made{std::move(format)};
  std::vector<float> values(frames * made.format.frame_stride() / sizeof(float));
  std::minstd_rand random;
  for (float& value : values) value = static_cast<float>(random() % 4096) - 2048;
  const auto bytes = std::as_bytes(std::span(values));
  made.clip.assign(bytes.begin(), bytes.end());
  return made;
}

Case deinterlace_case(Plane size, deinterlace::Method method) {
  const deinterlace::Options options{.method = method,
                                     .field_order = deinterlace::FieldOrder::top_first,
                                     .content = deinterlace::Content::video};
  Case made = video_case(size);
  made.make_rig = [options] { return rig_of<deinterlace::Deinterlacer>(options); };
  made.units_per_frame = 2;
  made.core_seconds_per_frame =
      deinterlace::Deinterlacer::cpu_seconds_per_frame(made.format, options);
  return made;
}

Case motion_case(Plane size) {
  Case made = video_case(size);
  made.make_rig = [] {
    Rig rig = rig_of<motion::Detector>(motion::DetectorOptions());
    const auto* detector = static_cast<motion::Detector*>(rig.operators.front().get());
    rig.excerpt = [detector](std::span<const std::byte> frame, std::vector<std::byte>& list) {
      const std::vector<motion::Blob> blobs = detector->report_format().report(frame).blobs;
      std::ranges::copy(std::as_bytes(std::span(blobs)), std::back_inserter(list));
    };
    return rig;
  };
  made.min_frames = kClipFrames;
  made.core_seconds_per_frame = motion::Detector({}).cpu_seconds_per_frame(made.format);
  return made;
}

// Takes out a lens's barrel distortion.
Case remap_case(int side) {
  Case made = noise_case(make_array_format(SampleType::f32, {side, side}), kClipFrames / 2);
  Array map{"the map", {2, side, side}, std::vector<double>(2 * side * side), SampleType::f32};
  for (int at = 0; at < side * side; ++at) {
    const int row = at / side;
    const double x = static_cast<double>(at % side) / side - 0.5;
    const double y = static_cast<double>(row) / side - 0.5;
    const double scale = side * (1 - 0.2 * (x * x + y * y));
    map.values[at] = side / 2.0 + y * scale;
    map.values[side * side + at] = side / 2.0 + x * scale;
  }
  const auto plan = [map, format = made.format] {
    return remap::by_coordinates({map}, {}, format, std::nullopt);
  };
  made.make_rig = [plan] { return Rig{plan().operators}; };
  made.core_seconds_per_frame = plan().workload.cpu_seconds_per_frame;
  return made;
}

Case apply_case(int side) {
  Case made = noise_case(make_array_format(SampleType::f32, {side, side}), kClipFrames / 2);
  const apply::Translation translation =
      apply::translate({.text = "(in(x-1,y) + in(x+1,y) + in(x,y-1) + in(x,y+1)) / 4 - past(1,x,y)",
                        .is_expression = true},
                       made.format);
  made.make_rig = [translation, format = made.format] {
    return rig_of<apply::UserKernel>(translation, format);
  };
  made.core_seconds_per_frame = apply::UserKernel(translation, made.format).cpu_seconds_per_frame();
  return made;
}

beam::Microphones spiral(int count) {
  beam::Microphones microphones;
  for (int i = 0; i < count; ++i)
    microphones.places.push_back(direction_of(137.5 * i, 0) * (0.04 * std::sqrt(i + 1)));
  return microphones;
}

Case sound_case(int channels) {
  Case made = noise_case({FrameKind::sample, SampleType::f32, {{channels, 1}}, {kSampleRate, 1}},
                         size_t{1} << 16);
  made.min_frames = 4096;
  made.units_per_frame = 1.0 / kSampleRate;
  made.tolerance = 1e-4;
  return made;
}

Case steer_case(int microphones) {
  const beam::Mix mix = beam::steering_mix(spiral(microphones), {{direction_of(30, 40), true}});
  Case made = sound_case(microphones);
  made.make_rig = [mix] { return rig_of<beam::DelaySum>(mix, kSampleRate); };
  made.core_seconds_per_frame = beam::DelaySum(mix, kSampleRate).cpu_seconds_per_frame();
  return made;
}

Case map_case(int side) {
  constexpr int kMicrophones = 32;
  Case made = sound_case(kMicrophones);
  beam::Survey survey{spiral(kMicrophones), {}, {side, side}, kSampleRate, made.min_frames};
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      survey.targets.push_back({{1.0 * row / side - 0.5, 1.0 * column / side - 0.5, 1}});
  }
  made.make_rig = [survey] {
    return rig_of<beam::TimeMap>(survey, beam::Steering::true_level, false);
  };
  made.core_seconds_per_frame =
      beam::TimeMap(survey, beam::Steering::true_level, false).cpu_seconds_per_frame(0);
  return made;
}

Case smoke_case(smoke::Size size) {
  const smoke::Options options{size, smoke::built_in_scenes(smoke::axes_of(size)).front().second};
  return {.make_rig = [options] { return rig_of<smoke::Simulation>(options); },
          .core_seconds_per_frame = smoke::Simulation(options).cpu_seconds_per_step(),
          .tolerance = 1e-4};
}

template <class Size, class Label, class Make>
JobPlan plan_of(std::string name, std::string unit, std::initializer_list<Size> sizes,
                const Label& label, const Make& make) {
  JobPlan plan{std::move(name), std::move(unit)};
  for (const Size size : sizes) plan.sizes.emplace_back(label(size), [=] { return make(size); });
  return plan;
}

}  // namespace

std::vector<JobPlan> every_job() {
  const std::initializer_list<Plane> pictures{{160, 120}, {720, 576}, {1920, 1080}};
  const auto picture = [](Plane size) { return fmt::format("{}x{}", size.columns, size.rows); };
  const auto square = [](int side) { return fmt::format("{0}x{0}", side); };
  const auto by = [](deinterlace::Method method) {
    return [method](Plane size) { return deinterlace_case(size, method); };
  };
  const std::string sound = "seconds of sound";
  return {plan_of("mc", "frames", pictures, picture, by(deinterlace::Method::mc)),
          plan_of("bwdif", "frames", pictures, picture, by(deinterlace::Method::bwdif)),
          plan_of("remap", "frames", {64, 256, 1024}, square, remap_case),
          plan_of("apply", "frames", {64, 256, 1024}, square, apply_case),
          plan_of(
              "beam-steer", sound, {4, 16, 64},
              [](int count) { return fmt::format("{} channels", count); }, steer_case),
          plan_of("beam-map", sound, {8, 32, 128}, square, map_case),
          plan_of("motion", "frames", pictures, picture, motion_case),
          plan_of<smoke::Size>("smoke-2d", "steps", {{64, 64, 1}, {256, 256, 1}, {1024, 1024, 1}},
                               smoke::size_text, smoke_case),
          plan_of<smoke::Size>("smoke-3d", "steps", {{16, 16, 16}, {48, 48, 48}, {128, 128, 128}},
                               smoke::size_text, smoke_case)};
}

}  // namespace headrace::bench
