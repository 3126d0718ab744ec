// The outermost level of a kernel's text, and the assembly of its translation.

#include "filters/apply/program.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "backend/kernel.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "filters/apply/parser.h"

namespace headrace {
extern const GpuModule kApplyRuntimeModule;
}

namespace headrace::apply {
namespace {

// The smallest real type that holds every value read, and the output's.
SampleType exact_type(const Program& program, const Tokens& tokens, const StreamFormat& input) {
  SampleType real = real_type_for(input.sample_type, program.result.type.value_or(SampleType::f32));
  for (const Table& table : program.tables) real = real_type_for(real, table.array->precision);
  return tokens.contains("double") ? SampleType::f64 : real;
}

Type real_type(const Program& program, const Tokens& tokens, const StreamFormat& input) {
  // State may add up any number of frames, which outgrows float32 even from 8 bits.
  const bool sums_counts = kind_of(input.sample_type) != 'f' && tokens.contains("state");
  const SampleType real =
      working_type(program.result.precision, input.sample_type,
                   sums_counts ? SampleType::f64 : exact_type(program, tokens, input));
  return real == SampleType::f64 || tokens.contains("double") ? Type::float64 : Type::float32;
}

std::string_view dialect_name(SampleType type) {
  constexpr std::array<std::string_view, kSampleTypeNames.size()> kNames{
      "uchar", "signed char", "ushort", "short", "uint", "int", "float", "double"};
  return kNames.at(static_cast<size_t>(type));
}

class Translator {
 public:
  Translator(const Program& program, const StreamFormat& input)
      : program_(program),
        input_(input),
        context_(program, input),
        tokens_(context_.tokens),
        real_(context_.operations.real()) {
    result_.real = real_ == Type::float64 ? SampleType::f64 : SampleType::f32;
    const SampleType output = program.result.type.value_or(exact_type(program, tokens_, input));
    result_.output = make_array_format(output, context_.output_shape, input.rate);
    result_.output.channels = input.channels;
    result_.output.has_gaps = input.has_gaps;
    if (context_.output_shape == context_.input_shape) result_.output.pixel_size = input.pixel_size;
    result_.needs_float64 =
        real_ == Type::float64 || output == SampleType::f64 || input.sample_type == SampleType::f64;
  }

  Translation translate() {
    add_predefined();
    context_.scopes.enter();
    for (const Table& table : program_.tables) add_table(table);
    for (const Parameter& parameter : program_.parameters)
      add_given("--param", parameter.name, parameter_symbol(parameter.value, real_));

    const std::string value = program_.is_expression ? whole_expression() : whole_file();
    result_.work = context_.work();
    result_.tells_frames_apart = result_.state_bytes > 0 || tokens_.contains("past") ||
                                 tokens_.contains("frame") || tokens_.contains("channel");
    result_.uses_frame_number = tokens_.contains("frame");
    result_.is_tone_curve = !context_.reads_elsewhere && result_.state_bytes == 0 &&
                            context_.reads_in_place > 0 &&
                            context_.coordinate_uses == 2 * context_.reads_in_place;
    result_.reads_other_rows = context_.reads_other_rows;
    result_.history = context_.declared_history.value_or(context_.deepest_past);
    result_.source = fmt::format(
        "{}{}\n{}FUNCTION void start_state(struct Item item) {{\n{}}}\n"
        "FUNCTION void restart_state(struct Item item) {{\n{}}}\n"
        "FUNCTION real value_of(struct Item item) {{ return {}; }}\nENTRY_POINT\n",
        settings(), kApplyRuntimeModule.source, definitions_, state_set_up_, state_restart_, value);
    for (const Table& table : program_.tables) {
      if (context_.checks_tables)
        result_.table_errors.push_back(
            outside_table_text(context_, table.name, table.array->shape));
    }
    result_.warnings = tokens_.warnings();
    for (const auto& [name, symbol] : given_) {
      if (!symbol->is_used)
        result_.warnings.push_back(fmt::format("{} is not used by {}", name, program_.origin));
    }
    return std::move(result_);
  }

 private:
  static Symbol constant(const Value& value) {
    return {Symbol::Kind::constant, value.type, value.code, value.bounds};
  }

  // Even in a frame of one column or row, it must not look like a constant.
  Symbol coordinate(bool is_column) const {
    const int length = is_column ? context_.output_shape.columns : context_.output_shape.rows;
    return {Symbol::Kind::constant, Type::int32, is_column ? "item.x" : "item.y",
            Bounds{0, std::max(length - 1.0, 1.0)}};
  }

  void add_predefined() {
    Scopes& scopes = context_.scopes;
    const auto add_number = [&](std::initializer_list<std::string_view> names, double number,
                                Type type) {
      for (const std::string_view name : names) scopes.add(name, constant(literal(number, type)));
    };
    const Plane output = context_.output_shape;
    scopes.add("x", coordinate(true));
    scopes.add("y", coordinate(false));
    scopes.add("frame", {Symbol::Kind::constant, Type::int32, "item.frame", Bounds{0, INT32_MAX}});
    scopes.add("channel", {Symbol::Kind::constant, Type::int32, "item.channel",
                           Bounds{0, input_.channels - 1.0}});
    add_number({"width"}, output.columns, Type::int32);
    add_number({"height"}, output.rows, Type::int32);
    add_number({"in_width"}, context_.input_shape.columns, Type::int32);
    add_number({"in_height"}, context_.input_shape.rows, Type::int32);
    add_number({"pi", "M_PI"}, std::numbers::pi, real_);
    add_number({"nan", "NAN"}, std::nan(""), real_);
    add_number({"inf", "INFINITY"}, std::numeric_limits<double>::infinity(), real_);
    add_number({"true"}, 1, Type::boolean);
    add_number({"false"}, 0, Type::boolean);
  }

  void add_given(std::string_view flag, const std::string& name, Symbol symbol) {
    if (!is_name(name))
      throw UsageError(
          "'{}' cannot name a table or a parameter; use letters, digits and _, with no digit first",
          name);
    const bool is_taken = name == "in" || name == "past" || type_named(context_, name) ||
                          (context_.scopes.find(name) != nullptr && name != "channel");
    if (is_taken || context_.scopes.add(name, std::move(symbol)) == nullptr)
      throw UsageError("the name '{}' is taken already; give this table or parameter another",
                       name);
    given_.emplace_back(fmt::format("{} {}", flag, name), context_.scopes.find(name));
  }

  void add_table(const Table& table) {
    const Array& array = *table.array;
    if (array.shape.empty() || array.shape.size() > 3 || array.values.empty()) {
      throw Error("{}: has the shape {}, and a table has 1, 2 or 3 dimensions, none of them empty",
                  array.name, shape_text(array.shape));
    }
    // Where float32 holds it, it takes half the cache.
    const SampleType stored = array.precision == SampleType::f32 ? SampleType::f32 : result_.real;
    add_given("--table", table.name,
              {.kind = Symbol::Kind::table,
               .code = add_constants(table.array, stored),
               .shape = array.shape,
               .table_number = static_cast<int>(&table - program_.tables.data()) + 1,
               .stored = stored});
  }

  // Gives the code for their address.
  std::string add_constants(std::shared_ptr<const Array> array, SampleType type) {
    const size_t offset = result_.constant_bytes;
    result_.constant_bytes += round_up<size_t>(array->values.size() * sample_bytes(type), 128);
    result_.constants.push_back({std::move(array), type, offset});
    return fmt::format("CONSTANTS({}, {}L)", dialect_name(type), offset);
  }

  // Integers are written into the code, since loops and arrays depend on them.
  Symbol parameter_symbol(double number, Type type) {
    Symbol symbol = constant(literal(number, type));
    if (!is_real(type)) return symbol;
    symbol.code = fmt::format(
        "(({}){}[0])", spelling(type),
        add_constants(std::make_shared<Array>(Array{.values = {number}}), result_.real));
    return symbol;
  }

  std::string whole_expression() {
    const Value value = parse_as(context_, real_);
    tokens_.accept(";");
    if (!tokens_.at_end()) tokens_.fail_expecting("an operator");
    return value.code;
  }

  std::string whole_file() {
    while (!tokens_.at_end()) {
      if (tokens_.accept(";")) continue;
      while (tokens_.accept("static") || tokens_.accept("inline")) {
      }
      if (tokens_.accept("history")) {
        history();
      } else if (tokens_.accept("param")) {
        declare_each(&Translator::parameter);
      } else if (tokens_.accept("state")) {
        declare_each(&Translator::state);
      } else if (tokens_.accept("const")) {
        declare_each(&Translator::global_constant);
      } else if (type_named(context_, tokens_.peek().text)) {
        function();
      } else {
        tokens_.fail_expecting(
            "const, param, state, or a function such as `real pixel(int x, int y) { ... }`");
      }
    }
    if (entry_call_.empty())
      tokens_.fail(
          tokens_.peek(),
          "there is no function `real pixel(int x, int y)`, which gives each output value");
    return entry_call_;
  }

  void declare_each(void (Translator::*one)(Type, const Token&)) {
    const Type type = parse_value_type(context_);
    do {
      (this->*one)(type, tokens_.expect_name());
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  double known_number(const Value& value) const {
    const std::optional<double> number = value.constant();
    if (!number) tokens_.fail(value.start, "this must be a number, or plain arithmetic on numbers");
    return *number;
  }

  void history() {
    const Value frames = context_.operations.as_index(parse_expression(context_));
    const double count = known_number(frames);
    if (count < 0 || count > kMaxHistory)
      tokens_.fail(frames.start, "a history has from 0 to {} frames, not {}", kMaxHistory, count);
    context_.declared_history =
        program_.history.value_or(std::max(static_cast<int>(count), context_.deepest_past));
    tokens_.expect(";");
  }

  void parameter(Type type, const Token& name) {
    std::optional<double> number;
    if (tokens_.accept("=")) {
      const Value value = parse_expression(context_);
      number = value.start.text == "nan" ? std::nan("") : known_number(value);
    }
    const auto given = std::ranges::find(program_.parameters, name.text, &Parameter::name);
    if (given != program_.parameters.end()) number = given->value;
    if (!number) tokens_.fail(name, "this parameter has no value; add --param {}=VALUE", name.text);
    const double limit = type == Type::int32 ? 0x1p31 : 0x1p53;
    if (!is_real(type) && (*number != std::floor(*number) || std::abs(*number) >= limit)) {
      tokens_.fail(name, "'{}' is declared as {}, which cannot hold {}", name.text, spelling(type),
                   *number);
    }
    Symbol symbol = parameter_symbol(type == Type::boolean && *number != 0 ? 1 : *number, type);
    if (given != program_.parameters.end()) {
      *context_.scopes.find(name.text) = std::move(symbol);
    } else {
      declare(context_, name, std::move(symbol));
    }
  }

  void state(Type type, const Token& name) {
    Symbol symbol{
        .type = type, .shape = parse_array_shape(context_), .is_state = true, .holds_data = true};
    const int64_t elements = element_count(symbol.shape);
    if (elements == 0) tokens_.fail(name, "this array needs a size");
    const std::string start = fmt::format("STATE({}, {}L)", spelling(type), result_.state_bytes);
    result_.state_bytes +=
        round_up<size_t>(elements * bytes_of(type) * context_.output_shape.samples(), 128);
    if (tokens_.peek(1).text == "{")
      tokens_.fail(tokens_.peek(1),
                   "state starts with one value for all its elements, as in `= 0`");
    const size_t reads = context_.data_reads;
    const Value first = tokens_.accept("=") ? parse_as(context_, type) : literal(0, type);
    const std::string each = fmt::format("for (int i = 0; i < {}; ++i)", elements);
    const std::string element = start + "[i * OUTPUT_VALUES]";
    state_set_up_ += fmt::format("{} {} = {};\n", each, element, first.code);
    // One that has started on a gap tries again.
    if (input_.has_gaps && is_real(type) && context_.data_reads > reads)
      state_restart_ += fmt::format("{0} if ({1} != {1}) {1} = {2};\n", each, element, first.code);
    symbol.code = symbol.shape.empty() ? start + "[0]" : start;
    declare(context_, name, std::move(symbol));
  }

  void global_constant(Type type, const Token& name) {
    Symbol symbol{.kind = Symbol::Kind::constant,
                  .type = type,
                  .code = context_.scopes.fresh_name(),
                  .shape = parse_array_shape(context_)};
    tokens_.expect("=");
    if (symbol.shape.empty()) {
      const size_t reads = context_.data_reads;
      const Value value = parse_as(context_, type);
      symbol.holds_data = context_.data_reads > reads;
      definitions_ += fmt::format("FUNCTION {} {}(struct Item item) {{ return {}; }}\n",
                                  spelling(type), symbol.code, value.code);
      symbol.code += "(item)";
      symbol.bounds = value.bounds;
    } else {
      std::vector<std::string> codes;
      for (const Value& element : parse_elements(context_, type, symbol.shape)) {
        if (!std::isfinite(known_number(element)))
          tokens_.fail(element.start, "this must be a finite number");
        codes.push_back(literal(known_number(element), type).code);
      }
      definitions_ += fmt::format("CONSTANT {} {}[] = {{{}}};\n", spelling(type), symbol.code,
                                  fmt::join(codes, ", "));
    }
    declare(context_, name, std::move(symbol));
  }

  void function() {
    const Type result = parse_type(context_);
    const Token& name = tokens_.expect_name();
    if (!tokens_.accept("("))
      tokens_.fail(name, "outside a function, a value must be const, param or state");
    Symbol& symbol = declare(context_, name, {.kind = Symbol::Kind::function, .type = result});
    const bool is_entry = name.text == "pixel";
    context_.scopes.enter();
    std::string arguments;
    if (!tokens_.accept("void") && !tokens_.sees(")")) {
      do {
        arguments += is_entry ? entry_argument(symbol) : argument(symbol);
      } while (tokens_.accept(","));
    }
    tokens_.expect(")");
    context_.function = &symbol;
    const double work_before = context_.work();
    const size_t reads = context_.data_reads;
    const std::string body = parse_function_body(context_, result);
    symbol.holds_data = context_.data_reads > reads;
    symbol.work = context_.work() - work_before;
    context_.function = nullptr;
    result_.array_bytes = std::max(result_.array_bytes, symbol.array_bytes);
    context_.scopes.leave();
    // It gets its name only now, so that a call from inside it can be told.
    symbol.code = context_.scopes.fresh_name();
    definitions_ += fmt::format("FUNCTION {} {}(struct Item item{}) {}", spelling(result),
                                symbol.code, arguments, body);
    if (!is_entry) return;
    if (result == Type::nothing || symbol.arguments.size() % 2 != 0) fail_entry_form(name);
    entry_call_ =
        context_.operations
            .cast({symbol.code + (symbol.arguments.empty() ? "(item)" : "(item, item.x, item.y)"),
                   result},
                  real_)
            .code;
  }

  [[noreturn]] void fail_entry_form(const Token& at) const {
    tokens_.fail(at,
                 "write this function as `real pixel(int x, int y)`; it reads the input with in(x, "
                 "y), and returns the output's value");
  }

  // The entry point's arguments are the pixel's own column and row, and are known as those.
  std::string entry_argument(Symbol& function) {
    tokens_.accept("const");
    const bool is_column = function.arguments.empty();
    if (!tokens_.accept("int") || function.arguments.size() == 2 ||
        tokens_.sees(is_column ? "y" : "x"))
      fail_entry_form(tokens_.peek());
    declare(context_, tokens_.expect_name(), coordinate(is_column));
    function.arguments.push_back({Type::int32, false});
    return fmt::format(", int {}", context_.scopes.fresh_name());
  }

  std::string argument(Symbol& function) {
    const bool is_const = tokens_.accept("const");
    const Type type = parse_value_type(context_);
    const bool is_pointer = tokens_.accept("*");
    const Token& name = tokens_.expect_name();
    const size_t rank = parse_array_shape(context_).size() + (is_pointer ? 1 : 0);
    if (rank > 1) tokens_.fail(name, "only an array of one dimension can be an argument");
    Symbol symbol{.kind = is_const ? Symbol::Kind::constant : Symbol::Kind::variable,
                  .type = type,
                  .code = context_.scopes.fresh_name(),
                  .is_local = true};
    // What callers will pass is not known yet. Positions are passed as single integers.
    symbol.holds_data = is_real(type) || rank == 1;
    function.arguments.push_back({type, rank == 1});
    std::string code = fmt::format(", {} {}", spelling(type), symbol.code);
    if (rank == 1) {
      symbol.shape = {0};
      symbol.length = context_.scopes.fresh_name();
      code = fmt::format(", {}* {}, int {}", spelling(type), symbol.code, symbol.length);
    }
    declare(context_, name, std::move(symbol));
    return code;
  }

  // Of an integer type.
  static std::string gap_text(SampleType type) {
    return visit_sample_type(
        type, [](auto zero) { return fmt::format("{}L", +gap_value<decltype(zero)>()); });
  }

  // As is_gap() has it.
  std::string gap_test() const {
    if (!input_.has_gaps) return "0";
    if (kind_of(input_.sample_type) == 'f') return "((value) != (value))";
    return fmt::format("((value) == (sample){})", gap_text(input_.sample_type));
  }

  bool keeps_gaps() const {
    return input_.has_gaps && context_.output_shape == context_.input_shape &&
           context_.reads_input && !context_.reads_other_pixels;
  }

  std::string settings() const {
    const SampleType output = result_.output.sample_type;
    std::string text;
    const auto define = [&](std::string_view name, const auto& value) {
      text += fmt::format("#define {} {}\n", name, value);
    };
    define("REAL_BITS", 8 * sample_bytes(result_.real));
    define("SAMPLE", dialect_name(input_.sample_type));
    define("RESULT", dialect_name(output));
    define("INPUT_VALUES", fmt::format("{}L", context_.input_shape.samples()));
    define("OUTPUT_COLUMNS", context_.output_shape.columns);
    define("OUTPUT_ROWS", context_.output_shape.rows);
    define("RING_FRAMES", result_.history + 1);
    define("IS_POINTWISE", context_.reads_other_pixels ? 0 : 1);
    // With the edges apart, a CPU's compiler can see that reads near x stay inside the frame, and
    // uses plain vector loads for them.
    define("EDGE_COLUMNS",
           context_.reads_other_columns && context_.output_shape.columns >= 128 ? 16 : 0);
    define("HAS_STATE", result_.state_bytes > 0 ? 1 : 0);
    define("IS_GAP(value)", gap_test());
    define("KEEPS_GAPS", keeps_gaps() ? 1 : 0);
    define("BORDER", static_cast<int>(program_.result.border.value_or(Border::constant)));
    define("FILL", literal(program_.result.fill, real_).code);
    visit_sample_type(output, [&](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      if (!Limits::is_integer) return;
      // No result may look like a gap.
      const auto greatest = Limits::max() - (input_.has_gaps && !Limits::is_signed ? 1 : 0);
      const double step = sizeof zero == 4 && result_.real == SampleType::f32 ? 128 : 1;
      define(
          "RESULT_MIN",
          literal(Limits::min() + (input_.has_gaps && Limits::is_signed ? step : 0), real_).code);
      define("RESULT_MAX", literal(greatest, real_).code);
      define("GREATEST_RESULT", fmt::format("{}U", greatest));
      define("NAN_RESULT", input_.has_gaps ? fmt::format("(RESULT){}", gap_text(output)) : "0");
    });
    return text;
  }

  const Program& program_;
  const StreamFormat& input_;
  Context context_;
  Tokens& tokens_;
  Type real_;
  Translation result_;
  std::vector<std::pair<std::string, const Symbol*>> given_;
  std::string definitions_;
  std::string state_set_up_;
  std::string state_restart_;
  std::string entry_call_;
};

}  // namespace

Context::Context(const Program& source, const StreamFormat& input)
    : program(source),
      tokens(source),
      operations(tokens, real_type(source, tokens, input)),
      input_shape(input.planes.front()),
      output_shape(source.result.shape.value_or(input_shape)),
      channels(input.channels),
      has_gaps(input.has_gaps),
      declared_history(source.history) {}

void Context::require_independent(size_t first, size_t second, const Token& at) const {
  const std::set<Access> before(accesses.begin() + first, accesses.begin() + second);
  for (const Access& access : std::span(accesses).subspan(second)) {
    if (before.contains({access.variable, true}) ||
        (access.writes && before.contains({access.variable, false}))) {
      tokens.fail(at,
                  "one part of this changes a variable that another uses, and their order is not "
                  "fixed; split it into statements");
    }
  }
}

void Context::add_array_bytes(int64_t bytes, const Token& at) const {
  constexpr int64_t kMaxArrayBytes = 1 << 16;
  if (function != nullptr && (function->array_bytes += bytes) > kMaxArrayBytes) {
    tokens.fail(at, "with this, a pixel's arrays take {} KiB, and the limit is {} KiB",
                function->array_bytes >> 10, kMaxArrayBytes >> 10);
  }
}

bool reads_as_frame(const Program& program, std::string_view table) {
  Tokens tokens(program);
  bool is_read = false;
  for (; !tokens.at_end(); tokens.take()) {
    // As t(x, y), or as bilinear(t, x, y).
    const bool is_interpolated =
        (tokens.sees("bilinear") || tokens.sees("linear")) && tokens.peek(2).text == table;
    if (tokens.peek(1).text != "(" || (!tokens.sees(table) && !is_interpolated)) continue;
    int indices = is_interpolated ? 0 : 1;
    for (int ahead = 2, depth = 0; depth >= 0 && tokens.peek(ahead).kind != Token::Kind::end;
         ++ahead) {
      const std::string_view text = tokens.peek(ahead).text;
      depth += text == "(" ? 1 : text == ")" ? -1 : 0;
      indices += depth == 0 && text == "," ? 1 : 0;
    }
    if (indices != 2) return false;
    is_read = true;
  }
  return is_read;
}

Translation translate(const Program& program, const StreamFormat& input) {
  return Translator(program, input).translate();
}

}  // namespace headrace::apply
