#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <headrace/operator.hpp>
#include <numeric>

namespace api_test {

using namespace headrace;
using testing::ElementsAre;
using testing::HasSubstr;

#define EXPECT_REFUSED(statement, cause) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<UsageError>(HasSubstr(cause)))

inline const Format kSmall{Type::f32, {{2, 3}}};

// As tests/support/targets.h, through the public interface.
inline Options on(const std::string& backend) {
  const char* threads = std::getenv("HEADRACE_TEST_THREADS");
  return {{"backend", backend}, {"threads", threads != nullptr ? threads : "0"}};
}

inline std::vector<std::string> backends() {
  const char* named = std::getenv("HEADRACE_TEST_BACKENDS");
  if (named != nullptr && std::string(named) == "cpu") return {"cpu"};
  std::vector<std::string> names;
  for (const Device& device : devices()) {
    if (device.index == 0 && (named == nullptr || testing::Value(named, HasSubstr(device.backend))))
      names.push_back(device.backend);
  }
  return names;
}

inline std::vector<float> counting(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

inline std::vector<float> all_results(Stream& stream) {
  const Shape shape = stream.output().planes.at(0);
  std::vector<float> results(stream.available() * shape.rows * shape.columns);
  stream.pull(Frames::packed(stream.output(), results));
  return results;
}

class ScratchFolder {
 public:
  ScratchFolder() : path_(testing::TempDir() + "headrace-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  bool is_empty() const { return std::filesystem::is_empty(path_); }

 private:
  std::string path_;
};

}  // namespace api_test
