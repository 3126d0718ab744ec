#pragma once

// What passes between the page and the job. It is private to the two, and has no version.

#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"

namespace headrace::view {

using Json = nlohmann::json;

// The part of a request after the question mark.
class Query {
 public:
  explicit Query(std::multimap<std::string, std::string> values) : values_(std::move(values)) {}

  bool has(const std::string& name) const { return values_.contains(name); }
  // Throws UsageError if it is missing or out of range.
  template <class Number>
  Number number(const std::string& name, Number least, Number most) const {
    const auto found = values_.find(name);
    const auto value = found == values_.end() ? std::nullopt : parse_number<Number>(found->second);
    if (!(value >= least && value <= most))
      throw UsageError("'{}' must be a number from {} to {}", name, least, most);
    return *value;
  }
  bool flag(const std::string& name) const { return number(name, 0, 1) == 1; }
  // The latest of a series that the page already has; -1 for none.
  int64_t after() const { return number<int64_t>("after", -1, INT64_MAX); }

 private:
  std::multimap<std::string, std::string> values_;
};

// Blocks of bytes, then JSON that points into them, then the JSON's length as four bytes.
class Reply {
 public:
  // Gives the block's offset and length.
  Json attach(std::span<const std::byte> block) {
    const size_t offset = bytes_.size();
    bytes_.append(reinterpret_cast<const char*>(block.data()), block.size());
    // A typed array must start on a multiple of its element's size.
    bytes_.append(-bytes_.size() % 4, '\0');
    return {offset, block.size()};
  }
  void reserve(size_t bytes) { bytes_.reserve(bytes); }

  std::string pack() && {
    // A file's name need not be UTF-8.
    const std::string text = json_text(fields);
    bytes_ += text;
    for (int shift = 0; shift < 32; shift += 8) bytes_ += static_cast<char>(text.size() >> shift);
    return std::move(bytes_);
  }

  Json fields = Json::object();

 private:
  std::string bytes_;
};

}  // namespace headrace::view
