#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/array.h"
#include "engine/format.h"
#include "filters/arrays/result_options.h"

namespace headrace::apply {

struct Parameter {
  std::string name;
  double value = 0;
};

struct Table {
  Table(std::string table_name, std::shared_ptr<const Array> values)
      : name(std::move(table_name)), array(std::move(values)) {}
  Table(std::string table_name, Array values)
      : Table(std::move(table_name), std::make_shared<Array>(std::move(values))) {}

  std::string name;
  std::shared_ptr<const Array> array;
};

// Values that the kernel finds at an offset in its constants.
struct Constants {
  std::shared_ptr<const Array> array;
  SampleType type = SampleType::f32;  // on the device
  size_t offset = 0;
};

constexpr size_t kMaxTextBytes = size_t{1} << 18;
constexpr int kMaxHistory = 1000;

// A user's kernel, in the language of docs/apply.md, with all that it refers to.
struct Program {
  std::string origin;  // for messages: a file's name, or "--expr"
  std::string text;
  bool is_expression = false;
  std::vector<Parameter> parameters;
  std::vector<Table> tables;
  std::optional<int> history;  // none: as far as the text is seen to look
  // With no border, a table that is read outside itself by position or frame is an error. With no
  // shape it is the input's, and with no type it is the real one that holds the values read.
  ResultOptions result;
  std::optional<int64_t> frames;  // of the input, where that is certain
};

// A program in the dialect. Its entry point is described in runtime.cl.
struct Translation {
  std::string source;
  StreamFormat output;
  SampleType real = SampleType::f32;
  bool needs_float64 = false;
  bool tells_frames_apart = false;  // it uses their order, or a channel's number
  bool uses_frame_number = false;
  bool is_tone_curve = false;  // each result depends on the sample that it replaces, and no more
  bool reads_other_rows = false;
  int history = 0;
  size_t state_bytes = 0;   // of one channel
  int64_t array_bytes = 0;  // of the functions' own arrays, for one value
  // The tables and the real parameters, so that a new value needs no new compilation.
  std::vector<Constants> constants;
  size_t constant_bytes = 0;
  double work = 0;  // roughly, how many tokens are run for each value
  // The error for each table, which the kernel names from 1. Empty if it has no read to check.
  std::vector<std::string> table_errors;
  std::vector<std::string> warnings;
};

// Whether the text reads that table, and always with two indices, as in t(x, y).
bool reads_as_frame(const Program& program, std::string_view table);

// Throws UsageError, with the line and column, for a fault in the text.
Translation translate(const Program& program, const StreamFormat& input);

}  // namespace headrace::apply
