#include <cmath>
#include <fstream>
#include <thread>

#include "api/support.h"

namespace api_test {
namespace {

Job expression(const std::string& text) { return Job("apply", {{"expr", text}}); }

using StreamOn = testing::TestWithParam<std::string>;

TEST_P(StreamOn, ChainsJobsAndKeepsTheirHistory) {
  const std::vector<double> mirror{0, 0, 0, 1, 1, 1, 2, 1, 0, 2, 1, 0};
  Job remap("remap");
  remap.set_table("map", Type::f64, mirror.data(), {2, 2, 3});
  Stream stream(kSmall, {remap, expression("in(x,y) + 100 * past(1,x,y)")}, on(GetParam()));
  const std::vector<float> input = counting(12);
  const Frames frames = Frames::packed(kSmall, input);
  stream.push(frames.part(0, 1));
  EXPECT_THAT(all_results(stream), ElementsAre(202, 101, 0, 505, 404, 303));
  stream.push(frames.part(1, 1));
  EXPECT_THAT(all_results(stream), ElementsAre(208, 107, 6, 511, 410, 309));
  stream.finish();
  stream.push(frames.part(1, 1));
  EXPECT_EQ(all_results(stream).front(), 808);
  EXPECT_EQ(stream.device().backend, GetParam());
}

TEST_P(StreamOn, LendsBuffersAndResults) {
  Stream stream(kSmall, {expression("2 * in(x,y)")}, on(GetParam()));
  const std::array buffers{stream.borrow(), stream.borrow()};
  EXPECT_REFUSED(stream.borrow(), "2 batches are borrowed already");
  for (const int i : {1, 0}) {
    ASSERT_EQ(buffers[i].count, stream.batch());
    for (int at = 0; at < 6; ++at) buffers[i].at<float>(0, at / 3, at % 3) = 10.0F * i + at;
    Frames too_many = buffers[i];
    ++too_many.count;
    EXPECT_REFUSED(stream.push(too_many), "do not fit");
    stream.push(buffers[i].part(0, 1));
    EXPECT_REFUSED(stream.push(buffers[i]), "given back");
  }
  EXPECT_EQ(stream.pull().at<float>(0, 1, 2), 30);
  const Frames second = stream.pull();
  EXPECT_EQ(second.at<float>(0, 1, 2), 10);
  EXPECT_DOUBLE_EQ(second.times[0], 0.04);
  EXPECT_EQ(stream.pull().count, 0);
}

TEST_P(StreamOn, KeepsAllThatIsPushedBeforeAnyPull) {
  Stream stream(kSmall, {expression("2 * in(x,y)")}, on(GetParam()));
  std::vector<float> values = counting(6 * 1000);
  stream.push(Frames::packed(kSmall, values));
  for (float& value : values) value *= 2;
  EXPECT_EQ(all_results(stream), values);
}

INSTANTIATE_TEST_SUITE_P(, StreamOn, testing::ValuesIn(backends()));

TEST(PublicStream, TakesCallsFromSeveralThreads) {
  Stream stream(kSmall, {expression("frame")}, on("cpu"));
  const std::vector<float> input = counting(6);
  const auto push_many = [&] {
    for (int i = 0; i < 200; ++i) stream.push(Frames::packed(kSmall, input));
  };
  std::thread other(push_many);
  push_many();
  other.join();
  EXPECT_EQ(all_results(stream).at(6 * 399), 399);
}

TEST(PublicStream, RefusesWrongFramesAndGoesOn) {
  Stream stream(kSmall, {expression("in(x,y)")}, on("cpu"));
  const std::vector<float> values = counting(6);
  const std::vector<double> doubles(6);
  const Frames good = Frames::packed(kSmall, values);
  const auto push_changed = [&](const auto& change) {
    Frames frames = good;
    change(frames);
    stream.push(frames);
  };
  double time = -1;
  EXPECT_REFUSED(stream.push(Frames::packed({Type::f32, {{3, 2}}}, values)), "shape 3x2");
  EXPECT_REFUSED(stream.push(Frames::packed({Type::f64, {{2, 3}}}, doubles)), "are f64");
  EXPECT_REFUSED(Frames::packed(kSmall, doubles), "are f64");
  EXPECT_REFUSED(Frames::packed({Type::f32, {{2, 2}}}, values), "6 samples are not whole frames");
  EXPECT_REFUSED(stream.push({.count = 1}), "0 planes");
  EXPECT_REFUSED(push_changed([](Frames& frames) { frames.count = -1; }), "count");
  EXPECT_REFUSED(push_changed([](Frames& frames) { frames.planes[0].data = nullptr; }), "null");
  EXPECT_REFUSED(push_changed([](Frames& frames) { frames.is_on_gpu = true; }), "CUDA memory");
  EXPECT_REFUSED(push_changed([&](Frames& frames) { frames.times = &time; }), "time is -1");
  EXPECT_REFUSED(good.at<float>(0, 2, 0), "no sample at (2, 0)");
  stream.push(good);
  time = 1;
  EXPECT_REFUSED(push_changed([&](Frames& frames) { frames.times = &time; }), "or with none");
  EXPECT_EQ(all_results(stream), values);

  const Stream heir = std::move(stream);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_REFUSED(stream.finish(), "moved from");
}

TEST_P(StreamOn, CarriesPropertiesThroughAChain) {
  const Properties tagged{.field_order = FieldOrder::bottom_first,
                          .aspect_width = 2,
                          .range = Range::full,
                          .matrix = 1};
  const Format grey{.planes = {{16, 16}}, .properties = tagged};
  Job chain("crop");
  chain.set_numbers("edges", {4, 0, 4, 0}).then(Job("scale", {{"square-pixels", "true"}}));
  Stream stream(grey, {chain}, on(GetParam()));
  EXPECT_THAT(stream.output().planes, ElementsAre(Shape{16, 16}));

  const std::vector<uint8_t> samples(2 * 256, 90);
  std::array properties{tagged, tagged};
  properties[1].field_order = FieldOrder::top_first;
  Frames frames = Frames::packed(grey, samples);
  frames.properties = properties.data();
  stream.push(frames);
  for (Properties& one : properties) one.aspect_width = 1;
  std::vector<Properties> pulled;
  for (Frames part; (part = stream.pull()).count > 0;)
    pulled.insert(pulled.end(), part.properties, part.properties + part.count);
  EXPECT_THAT(pulled, testing::ElementsAreArray(properties));
}

TEST(PublicStream, RefusesWhatCannotBeChained) {
  const Format grey{Type::u8, {{32, 32}}};
  const auto open = [](const Format& format, const std::vector<Step>& steps) {
    const Stream stream(format, steps, on("cpu"));
  };
  EXPECT_REFUSED(Job("blur"), "'blur' is not one of the filters");
  EXPECT_REFUSED(open(grey, {}), "at least one filter");
  EXPECT_REFUSED(open(grey, {Job("deinterlace", {{"method", "x"}})}), "'x' is not one of mc");
  EXPECT_REFUSED(open(grey, {Job("deinterlace", {{"codec", "ffv1"}})}), "no option 'codec'");
  EXPECT_REFUSED(open(kSmall, {Job("deinterlace")}), "u8 or u16, not f32");
  EXPECT_REFUSED(open(grey, {Job("smoke")}), "takes no frames, and its input is 32x32 u8");
  EXPECT_REFUSED(open(grey, {Job("motion"), expression("1")}), "apply cannot follow motion");
  EXPECT_REFUSED(open({Type::u8, {{8, 8}, {3, 8}, {4, 4}}}, {Job("deinterlace")}), "are no video");
  EXPECT_REFUSED(open({Type::u8, {{0, 8}}}, {Job("deinterlace")}), "0x8 are not possible");
  EXPECT_REFUSED(open(grey, {std::shared_ptr<Operator>()}), "null");
}

TEST(PublicStream, SaysWhyOnceItHasFailed) {
  const Format sound = Format::sound(4, 8000);
  Stream stream(sound, {Job("beam map", {{"array", "circle:4:0.1"}, {"grid", "0,1,0,1,1,0.5"}})},
                on("cpu"));
  const std::vector<float> too_little = counting(4 * 10);
  stream.push(Frames::packed(sound, too_little));
  EXPECT_THROW(stream.finish(), Error);
  EXPECT_THAT([&] { stream.pull(); },
              testing::ThrowsMessage<Error>(HasSubstr("has failed: the sound has 10 samples")));
}

const Format kFourMicrophones = Format::sound(4, 16000);

Job beam_at(double azimuth, const char* method = "delay-and-sum") {
  return Job("beam steer", {{"array", "respeaker"}, {"method", method}})
      .set_number("azimuth", azimuth);
}

// Pushes 4000 samples in packets, and calls `turn` after the first 1000.
std::vector<float> beam_of(Stream& stream, int packet, const std::function<void()>& turn) {
  std::vector<float> sound = counting(4 * 4000);
  for (float& sample : sound) sample = std::sin(sample * sample);
  for (int first = 0; first < 4000; first += packet) {
    if (first == 1000) turn();
    stream.push(Frames::packed(kFourMicrophones, sound).part(first, packet));
  }
  stream.finish();
  return all_results(stream);
}

TEST(PublicStream, IsSteeredAnewFromTheNextSampleWhateverThePackets) {
  for (const std::string& backend : backends()) {
    Stream before(kFourMicrophones, {beam_at(10)}, on(backend));
    Stream after(kFourMicrophones, {beam_at(200)}, on(backend));
    const std::vector<float> old_beam = beam_of(before, 1000, [] {});
    const std::vector<float> new_beam = beam_of(after, 1000, [] {});
    Stream stream(kFourMicrophones, {beam_at(10)}, on(backend));
    const std::vector<float> turned =
        beam_of(stream, 1000, [&] { std::jthread([&] { stream.steer(200); }); });
    EXPECT_TRUE(std::equal(turned.begin(), turned.begin() + 1000, old_beam.begin()));
    EXPECT_NE(turned[1020], old_beam[1020]);
    EXPECT_TRUE(std::equal(turned.begin() + 3000, turned.end(), new_beam.begin() + 3000));

    // A new sequence keeps the aim, and counts from its own start.
    EXPECT_EQ(beam_of(stream, 1000, [] {}), new_beam);
    stream.steer(10);
    EXPECT_EQ(beam_of(stream, 50,
                      [&] {
                        stream.adjust(Job("beam steer", {{"azimuth", "200"}}));
                      }),
              turned);
  }
}

TEST(PublicStream, ARefusedChangeLeavesItAsItWas) {
  Stream stream(kFourMicrophones, {beam_at(10, "mvdr")}, on("cpu"));
  const std::vector<float> plain = beam_of(stream, 1000, [] {});
  const auto try_changes = [&] {
    EXPECT_REFUSED(stream.steer(0, 100), "an elevation is from -90 to 90");
    EXPECT_REFUSED(stream.steer(NAN), "--azimuth: 'nan' is not");
    EXPECT_REFUSED(stream.adjust(Job("beam steer").set_numbers("azimuth", {0, 90})), "has 1 beam");
    EXPECT_REFUSED(stream.adjust(Job("beam steer", {{"loading", "1"}})), "--loading cannot change");
    EXPECT_REFUSED(stream.adjust(Job("beam steer")), "no option of beam steer is given");
    EXPECT_REFUSED(stream.adjust(Job("scale")), "the stream has no scale; it has beam steer");
    EXPECT_REFUSED(stream.adjust(beam_at(0), 1), "no occurrence 1");
    EXPECT_REFUSED(stream.adjust(beam_at(0).then(beam_at(0))), "one filter at a time");
  };
  EXPECT_EQ(beam_of(stream, 1000, try_changes), plain);
  Stream pictures(kSmall, {expression("in(x,y)")}, on("cpu"));
  EXPECT_REFUSED(pictures.adjust(expression("1")), "apply has no option that can change");
}

TEST(PublicStream, AdjustsOneFilterOfAChain) {
  const Job two = beam_at(10).set_number("azimuth", 100);
  const auto second = [](const char* azimuth) {
    return Job("beam steer", {{"array", "line:2:0.1"}, {"azimuth", azimuth}});
  };
  Stream stream(kFourMicrophones, {two, second("90")}, on("cpu"));
  stream.adjust(Job("beam steer", {{"azimuth", "20"}}), 1);
  Stream expected(kFourMicrophones, {two, second("20")}, on("cpu"));
  EXPECT_EQ(beam_of(stream, 1000, [] {}), beam_of(expected, 1000, [] {}));
}

Reader reader_of(const std::vector<float>& values) {
  return {kSmall, [&values, next = size_t{0}](const Frames& buffer) mutable {
            int64_t count = 0;
            for (; count < buffer.count && next < values.size(); ++count) {
              for (int at = 0; at < 6; ++at)
                buffer.at<float>(count, at / 3, at % 3) = values[next++];
            }
            return count;
          }};
}

TEST(PublicRun, GoesFromAFunctionToAFileAndBack) {
  const ScratchFolder folder;
  const std::vector<float> values = counting(6 * 100);
  run(reader_of(values), {expression("in(x,y) + 1")}, folder / "a.npy", on("cpu"));
  EXPECT_EQ(probe(folder / "a.npy").frames, 100);
  std::vector<float> results;
  const auto keep = [&](const Frames& frames) {
    for (int at = 0; at < 6 * frames.count; ++at)
      results.push_back(frames.at<float>(at / 6, at / 3 % 2, at % 3));
  };
  run(folder / "a.npy", {expression("in(x,y) - 1")}, keep, on("cpu"));
  EXPECT_EQ(results, values);
}

TEST(PublicRun, PassesOnAFunctionsExceptionAndLeavesNoFile) {
  const ScratchFolder folder;
  const Reader failing{kSmall, [](const Frames&) -> int64_t { throw std::domain_error("mine"); }};
  EXPECT_THROW(run(failing, {expression("1")}, folder / "a.npy", on("cpu")), std::domain_error);
  EXPECT_TRUE(folder.is_empty());
}

TEST(PublicRun, KeepsAVideosFieldOrderRangeAndAspectThroughAKernel) {
  const ScratchFolder folder;
  std::ofstream(folder / "in.y4m") << "YUV4MPEG2 W8 H8 F25:1 Ib A4:3 C444 XCOLORRANGE=FULL\nFRAME\n"
                                   << std::string(192, 'x');
  const Job copy("apply", {{"expr", "in(x,y)"}, {"out-dtype", "u8"}});
  EXPECT_THAT(run(folder / "in.y4m", {copy}, folder / "out.y4m", on("cpu")).warnings,
              ElementsAre());
  std::string header;
  std::getline(std::ifstream(folder / "out.y4m"), header);
  EXPECT_THAT(header, testing::AllOf(HasSubstr(" Ib A4:3 C444"), HasSubstr("XCOLORRANGE=FULL")));
}

TEST(PublicRun, GivesTheBytesOfAStreamAndOfAJobOnFiles) {
  const ScratchFolder folder;
  const std::vector<float> values = counting(6 * 4);
  run(reader_of(values), {expression("in(x,y)")}, folder / "in.npy", on("cpu"));
  Job chain = expression("in(x,y) * gain");
  chain.set_number("param", 0.1, "gain").then(expression("in(x,y) + past(1,x,y)"));

  Stream stream(kSmall, {chain}, on("cpu"));
  stream.push(Frames::packed(kSmall, values));
  const std::vector<float> streamed = all_results(stream);
  EXPECT_EQ(streamed.back(), 23 * 0.1F + 17 * 0.1F);

  run(folder / "in.npy", {chain}, folder / "a.raw", on("cpu"));
  for (const auto& [option, value] : on("cpu")) chain.set(option, value);
  chain.run({folder / "in.npy", folder / "b.raw"});
  for (const char* name : {"a.raw", "b.raw"}) {
    std::vector<float> written(streamed.size());
    std::ifstream(folder / name).read(reinterpret_cast<char*>(written.data()), 4 * written.size());
    EXPECT_EQ(written, streamed) << name;
  }
}

TEST(PublicRun, StopsWhenAsked) {
  std::stop_source stop;
  const Reader endless{{}, [](const Frames& buffer) { return buffer.count; }};
  const auto first_is_enough = [&](const Frames&) { stop.request_stop(); };
  EXPECT_TRUE(
      run(endless, {Job("smoke", {{"size", "8x8"}})}, first_is_enough, on("cpu"), stop.get_token())
          .was_stopped);
}

TEST(PublicRun, FindsASimulatedSource) {
  const Reader one_second{{}, [left = int64_t{16'000}](const Frames& buffer) mutable {
                            const int64_t count = std::min(left, buffer.count);
                            left -= count;
                            return count;
                          }};
  const Job hear("beam simulate",
                 {{"array", "respeaker"}, {"direction", "90,0"}, {"rate", "16000"}});
  const Outcome outcome =
      run(one_second, {hear, Job("beam locate", {{"array", "respeaker"}})}, "null", on("cpu"));
  EXPECT_THAT(outcome.findings, testing::ContainsRegex(R"("azimuth_deg": (89|90)\.)"));
}

}  // namespace
}  // namespace api_test
