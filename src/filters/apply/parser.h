#pragma once

// The recursive-descent parser, and what it knows of the text so far.

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "filters/apply/value.h"

namespace headrace::apply {

struct Symbol;

struct Access {
  const Symbol* variable;
  bool writes;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 flags the comparison that is generated
  auto operator<=>(const Access&) const = default;
};

// Whatever a name stands for.
struct Symbol {
  enum class Kind { variable, constant, table, function };
  struct Argument {
    Type type;
    bool is_array;
  };

  Kind kind = Kind::variable;
  Type type = Type::int32;
  // A scalar's value or a function's name. For an array or a table, the address of its start.
  std::string code;
  std::optional<Bounds> bounds;
  // Of an array or a table, slowest first. An array that is an argument has its length in `length`.
  std::vector<int64_t> shape;
  std::string length;
  // State lies on the device with each element's values for all pixels together.
  bool is_state = false;
  // Only a function's own arrays can be handed to another function.
  bool is_local = false;
  // It may depend on the values of frames or tables, and not only on position and frame.
  bool holds_data = false;
  int table_number = 0;                 // from 1
  SampleType stored = SampleType::f32;  // of a table, on the device
  std::vector<Argument> arguments;
  // Of a function, with all that it calls.
  double work = 0;  // as in Context::work()
  int64_t array_bytes = 0;
  std::set<Access> state_accesses;
  bool writes_arguments = false;

  bool is_used = false;
  int rises = 0;  // how many assignments may raise it
  int falls = 0;
};

class Scopes {
 public:
  void enter() { scopes_.emplace_front(); }
  void leave() { scopes_.pop_front(); }

  // Null if the innermost scope has that name already.
  Symbol* add(std::string_view name, Symbol symbol) {
    const auto [place, is_new] = scopes_.front().insert({std::string(name), std::move(symbol)});
    return is_new ? &place->second : nullptr;
  }

  Symbol* find(std::string_view name) {
    for (auto& scope : scopes_) {
      if (const auto found = scope.find(name); found != scope.end()) return &found->second;
    }
    return nullptr;
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    for (const auto& scope : scopes_) {
      for (const auto& entry : scope) all.emplace_back(entry.first);
    }
    return all;
  }

  // For the dialect, where the user's own names could be keywords.
  std::string fresh_name() { return fmt::format("v{}", ++names_given_); }

 private:
  std::deque<std::map<std::string, Symbol, std::less<>>> scopes_{1};  // innermost first
  int names_given_ = 0;
};

// What the parts of the translator share. They read the text once, and give code as they go.
struct Context {
  Context(const Program& source, const StreamFormat& input);

  // The tokens read so far, with calls and loops written out: a measure of code size and of time.
  double work() const { return static_cast<double>(tokens.position()) + repeated_work; }

  void note_access(const Symbol& variable, bool writes) {
    accesses.push_back({&variable, writes});
    if (function == nullptr) return;
    if (variable.is_state) function->state_accesses.insert(accesses.back());
    function->writes_arguments = function->writes_arguments || (writes && !variable.length.empty());
  }
  // Compilers run the parts of an expression in different orders. Fails if that could matter
  // between the accesses from `first` to `second` and those since.
  void require_independent(size_t first, size_t second, const Token& at) const;
  // Counts the arrays of the function in hand, and fails if they are too large.
  void add_array_bytes(int64_t bytes, const Token& at) const;

  const Program& program;
  Tokens tokens;
  Operations operations;
  Scopes scopes;
  Plane input_shape;
  Plane output_shape;
  int channels;
  bool has_gaps;

  std::optional<int> declared_history;
  int deepest_past = 0;
  int varying_pasts = 0;       // calls of past() whose reach was worked out from a loop
  Symbol* function = nullptr;  // the one being read
  std::vector<Access> accesses;
  size_t data_reads = 0;  // it rises over any text whose value depends on data
  bool checks_tables = false;
  int coordinate_uses = 0;  // of x, y and frame
  int reads_in_place = 0;   // of the input at (x, y), in the frame in hand
  bool reads_elsewhere = false;
  bool reads_other_rows = false;
  // These two count past frames as well.
  bool reads_input = false;
  bool reads_other_pixels = false;
  bool reads_other_columns = false;  // perhaps past the end of a row, of a table too
  int nesting = 0;
  double repeated_work = 0;
};

// Refuses text that is nested too deeply for a stack, ours or a compiler's.
class Nesting {
 public:
  explicit Nesting(Context& context) : context_(context) {
    constexpr int kMaxNesting = 100;
    if (++context.nesting > kMaxNesting)
      context.tokens.fail(context.tokens.peek(), "this is nested too deeply; split it up");
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --context_.nesting; }

 private:
  Context& context_;
};

// Each function reads one construct and gives its kernel code.

Value parse_expression(Context& context);
inline Value parse_as(Context& context, Type type) {
  return context.operations.convert(parse_expression(context), type);
}

// An assignment, or an expression that does something. Gives its code.
std::string parse_action(Context& context);

// The type that a word names, if it does.
std::optional<Type> type_named(const Context& context, std::string_view word);

// After the name of a table, a user's function or, if `symbol` is null, a built-in one.
Value parse_call(Context& context, const Token& name, const Symbol* symbol);

// The error for a table that is read outside itself.
std::string outside_table_text(const Context& context, std::string_view name,
                               const std::vector<int64_t>& shape);

// The parts that declarations have in common, inside functions and outside them.

Type parse_type(Context& context);
// Any type but void.
Type parse_value_type(Context& context);

// The sizes in square brackets after a name, if there are any.
std::vector<int64_t> parse_array_shape(Context& context);

// After the "=" of an array. Gives every element, with zeros for those left out, and sets a first
// size that was left empty.
std::vector<Value> parse_elements(Context& context, Type type, std::vector<int64_t>& shape);

int64_t element_count(const std::vector<int64_t>& shape);

// Adds the name to the innermost scope, where it must be new.
Symbol& declare(Context& context, const Token& name, Symbol symbol);

// From the opening brace of a function that gives `result`, in the scope of its arguments.
std::string parse_function_body(Context& context, Type result);

}  // namespace headrace::apply
