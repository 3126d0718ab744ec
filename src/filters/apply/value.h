#pragma once

// Expressions that are already translated, and the operators that join them.

#include <optional>
#include <string>

#include "filters/apply/tokens.h"

namespace headrace::apply {

// In the order of promotion.
enum class Type { nothing, boolean, int32, int64, float32, float64 };

inline bool is_real(Type type) { return type >= Type::float32; }
inline int64_t bytes_of(Type type) { return type == Type::int64 || type == Type::float64 ? 8 : 4; }
// In the dialect, where a Boolean is an int.
std::string_view spelling(Type type);

// What a value is known to lie within. It sizes arrays and the history; safety never rests on it.
struct Bounds {
  double least = 0;
  double most = 0;
};

struct Symbol;

struct Value {
  std::string code;
  Type type = Type::int32;
  std::optional<Bounds> bounds;
  Token start;
  Symbol* place = nullptr;  // the variable, if this is one or an element of one
  bool has_effects = false;
  bool is_from_data = false;  // set for a call's arguments only
  bool is_comparison = false;
  std::optional<Bounds> limit;  // of a comparison's right side, if its left is a variable
  // The division that this integer comes from, if that may have dropped a fraction.
  std::optional<Token> truncation;

  std::optional<double> constant() const {
    return bounds && bounds->least == bounds->most ? std::optional(bounds->least) : std::nullopt;
  }
};

Value literal(double number, Type type);

// Every operation that they give is defined for all values, and the same on all back ends.
class Operations {
 public:
  Operations(Tokens& tokens, Type real) : tokens_(tokens), real_(real) {}

  Type real() const { return real_; }
  // The type in which two values meet.
  Type common(const Value& a, const Value& b) const;

  // Where the text does not ask for it, so that a likely mistake gets a warning.
  Value convert(Value value, Type type) const;
  Value cast(Value value, Type type) const;
  // An int: reals are rounded down, and NaN is far outside any array.
  Value as_index(Value value) const;

  Value unary(const Token& sign, Value operand) const;
  Value binary(const Token& at, std::string_view sign, Value left, Value right) const;
  Value choose(const Value& condition, Value first, Value second) const;
  // `name` is min or max.
  Value extreme(std::string_view name, Value a, Value b) const;
  // A function of docs/apply.md's table on reals.
  Value mathematical(std::string_view name, bool is_exact, std::vector<Value> arguments) const;

 private:
  Value compare(const Token& at, std::string_view sign, Value left, Value right) const;

  Tokens& tokens_;
  Type real_;
};

}  // namespace headrace::apply
