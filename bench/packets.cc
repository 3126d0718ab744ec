// usage: headrace_packets CHANNELS RATE [OPTION VALUE]... <SAMPLES
// The C++ half of listener_latency.py. Prints the median and the 99th percentile of the
// microseconds that `beam steer` takes for 10 ms of float32 sound, at the pace of live sound.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <headrace/stream.hpp>
#include <iostream>
#include <thread>

int main(int argc, char** argv) try {
  using Clock = std::chrono::steady_clock;
  constexpr int kPacketsASecond = 100;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const int channels = std::stoi(words.at(0));
  const int rate = std::stoi(words.at(1));
  headrace::Options options;
  for (size_t i = 2; i < words.size(); i += 2) options.emplace_back(words[i], words.at(i + 1));
  const headrace::Format sound = headrace::Format::sound(channels, rate);
  headrace::Stream beam(sound, {headrace::Job("beam steer", options)});

  std::vector<float> packet(static_cast<size_t>(rate / kPacketsASecond) * channels);
  const auto bytes = static_cast<std::streamsize>(packet.size() * sizeof(float));
  std::vector<double> microseconds;
  const Clock::time_point first = Clock::now();
  for (int number = 0; std::cin.read(reinterpret_cast<char*>(packet.data()), bytes); ++number) {
    std::this_thread::sleep_until(first +
                                  std::chrono::milliseconds(1000 / kPacketsASecond) * number);
    const Clock::time_point start = Clock::now();
    beam.push(headrace::Frames::packed(sound, packet));
    while (beam.pull().count > 0) continue;
    if (number >= kPacketsASecond)
      microseconds.push_back(
          std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(microseconds);
  std::cout << std::lround(microseconds.at(microseconds.size() / 2)) << " | "
            << std::lround(microseconds.at(microseconds.size() * 99 / 100)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
