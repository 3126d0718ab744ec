#include "filters/apply/reads.h"

#include <algorithm>

#include "filters/apply/calls.h"

namespace headrace::apply {
namespace {

std::string past_frame(Context& context, const Value& age) {
  const Value index = context.operations.as_index(age);
  if (index.bounds && index.bounds->most < 0)
    context.tokens.fail(age.start, "past() looks back, and its first argument cannot be negative");
  const int limit = context.declared_history.value_or(kMaxHistory);
  if (index.constant() > limit) {
    context.tokens.fail(age.start,
                        fmt::format("this looks {} frames back, and the history holds {}",
                                    *index.constant(), limit));
  }
  const bool is_bounded = index.bounds && index.bounds->most <= limit;
  if (!is_bounded && !context.declared_history) {
    context.tokens.fail(age.start,
                        fmt::format("it cannot be seen that this looks at most {} frames back; use "
                                    "const values, or say how far with --history N",
                                    limit));
  }
  if (!is_bounded && index.bounds && index.bounds->most <= kMaxHistory) {
    context.tokens.warn(age.start, fmt::format("this may look {} frames back, and the history "
                                               "holds {}; the oldest frame stands in for the rest",
                                               index.bounds->most, limit));
  }
  if (is_bounded)
    context.deepest_past = std::max(context.deepest_past, static_cast<int>(index.bounds->most));
  context.varying_pasts += index.constant() ? 0 : 1;
  return fmt::format("past_frame(item, {})", index.code);
}

bool is_just(const Value& index, std::string_view name) {
  return index.code == fmt::format("item.{}", name);
}

// A table read at (x, y) is meant to have a value for each pixel. `shape` is (z, y, x).
void check_covers_output(const Context& context, const Token& name, const Symbol& table,
                         const std::vector<int64_t>& shape, const std::vector<Value>& place) {
  if (!is_just(place[0], "x") || !is_just(place[1], "y")) return;
  const Plane output = context.output_shape;
  const Plane plane{static_cast<int>(shape[2]), static_cast<int>(shape[1])};
  const bool covers = plane.rows >= output.rows && plane.columns >= output.columns;
  if (covers ? plane == output || plane == context.input_shape : context.program.border.has_value())
    return;
  context.tokens.fail(
      name,
      fmt::format("'{}' has the shape {}, and is read at each (x, y) of an output of ({}, {}){}",
                  name.text, shape_text(table.shape), output.rows, output.columns,
                  plane == Plane{output.rows, output.columns} ? "; save its transpose" : ""));
}

// So that a long job does not fail near its end. With a condition, only the run can tell.
void check_covers_frames(const Context& context, const Token& name, const Symbol& table,
                         const Value& index, int64_t length) {
  const Tokens& tokens = context.tokens;
  const auto has = [&](std::string_view word) { return tokens.contains(word); };
  if (is_just(index, "frame") && context.program.frames > length && context.program.is_expression &&
      std::ranges::none_of(std::array{"?", "&&", "||", "where"}, has))
    tokens.fail(name, outside_table_text(context, name.text, table.shape));
}

// A table with a value for each channel of each pixel is read at the channel in hand.
void add_channel(const Context& context, const Symbol& table, bool interpolates,
                 std::vector<Value>& place) {
  if (context.channels == 1 || table.shape.size() != 3 || place.size() != 2) return;
  const Value channel{"item.channel", Type::int32, Bounds{0, context.channels - 1.0}};
  if (table.shape.front() == context.channels) {
    place.push_back(channel);
  } else if (table.shape.back() == context.channels && !interpolates) {
    place.insert(place.begin(), channel);
  }
}

}  // namespace

Value parse_read(Context& context, const Token& name, const Symbol* table, bool interpolates) {
  const bool is_past = table == nullptr && name.text == "past";
  const size_t rank = table != nullptr ? table->shape.size() : 2;
  std::string form =
      fmt::format("; write {}{}{}{})", interpolates ? rank == 1 ? "linear(" : "bilinear(" : "",
                  name.text, interpolates ? ", " : "(",
                  is_past ? "k, x, y" : std::array{"i", "x, y", "x, y, z"}.at(rank - 1));
  if (table != nullptr) form += fmt::format(", as its shape is {}", shape_text(table->shape));
  std::vector<Value> place = parse_arguments(context, name);
  if (table != nullptr) add_channel(context, *table, interpolates, place);
  require_arguments(context, name, place.size(), is_past ? 3 : rank, form);
  ++context.data_reads;
  bool has_effects = std::ranges::any_of(place, &Value::has_effects);

  std::string start = table != nullptr ? table->code : "item.in";
  if (is_past) {
    start = past_frame(context, place.front());
    place.erase(place.begin());
  }
  std::vector<int64_t> shape = table != nullptr ? table->shape
                                                : std::vector<int64_t>{context.input_shape.rows,
                                                                       context.input_shape.columns};
  shape.insert(shape.begin(), 3 - rank, 1);
  place.resize(3, literal(0, Type::int32));
  if (table != nullptr) check_covers_output(context, name, *table, shape, place);
  if (table == nullptr && (is_past || !is_just(place[0], "x") || !is_just(place[1], "y")))
    context.reads_elsewhere = true;

  const Operations& operations = context.operations;
  std::array<std::string, 3> indices;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const bool is_real_index = interpolates && axis < 2;
    const Value index = is_real_index ? operations.convert(place[axis], operations.real())
                                      : operations.as_index(place[axis]);
    const int64_t length = shape[2 - axis];
    const bool is_inside = index.bounds && index.bounds->least >= 0 &&
                           index.bounds->most <= static_cast<double>(length - 1);
    indices.at(axis) = index.code;
    if (table == nullptr || context.program.border || place[axis].is_from_data || is_inside)
      continue;
    check_covers_frames(context, name, *table, place[axis], length);
    indices.at(axis) = fmt::format("checked_{}(item, {}, {}, {})", is_real_index ? "real" : "int",
                                   table->table_number, index.code, length);
    // As an effect, it does not run on the side of a condition that is not taken.
    context.checks_tables = has_effects = true;
  }
  return {.code = fmt::format("{}_{}({}, {}, {}, {}, {})", interpolates ? "interpolate" : "read",
                              table != nullptr ? "real" : "sample", start, shape[2], shape[1],
                              shape[0], fmt::join(indices, ", ")),
          .type = operations.real(),
          .has_effects = has_effects};
}

Value parse_interpolation(Context& context) {
  const Token& name = context.tokens.peek();
  Symbol* table = context.scopes.find(name.text);
  if (table != nullptr ? table->kind != Symbol::Kind::table
                       : name.text != "in" && name.text != "past") {
    context.tokens.fail_expecting("in, past or a table, as in bilinear(in, x, y)");
  }
  if (table != nullptr) table->is_used = true;
  context.tokens.take();
  context.tokens.expect(",");
  return parse_read(context, name, table, true);
}

std::string outside_table_text(const Context& context, std::string_view name,
                               const std::vector<int64_t>& shape) {
  const std::optional<int64_t> frames = context.program.frames;
  const auto stack_text = [&](Plane plane) {
    return fmt::format("({}, {}, {})", frames ? std::to_string(*frames) : "frames", plane.rows,
                       plane.columns);
  };
  return fmt::format(
      "the table '{}' has the shape {}, and is read outside that for an input of {}{}; if that is "
      "meant, say what lies there with --border",
      name, shape_text(shape), stack_text(context.input_shape),
      context.output_shape == context.input_shape
          ? ""
          : " and an output of " + stack_text(context.output_shape));
}

}  // namespace headrace::apply
