#include "filters/apply/tokens.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

namespace headrace::apply {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool continues_a_character(char byte) { return (byte & 0xC0) == 0x80; }

size_t number_length(std::string_view rest) {
  const bool is_hex = rest.starts_with("0x") || rest.starts_with("0X");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char letter = rest[length];
    const bool is_exponent_sign =
        (letter == '+' || letter == '-') && (rest[length - 1] | 0x20) == 'e' && !is_hex;
    if (!is_word_letter(letter) && letter != '.' && !is_exponent_sign) break;
  }
  return length;
}

size_t symbol_length(std::string_view rest) {
  constexpr std::array kLongSymbols{"<<=", ">>=", "**", "++", "--", "<<", ">>",
                                    "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                    "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};
  for (const std::string_view symbol : kLongSymbols) {
    if (rest.starts_with(symbol)) return symbol.size();
  }
  return std::string_view("+-*/%<>=!&|^~?:;,()[]{}").find(rest.front()) != std::string_view::npos
             ? 1
             : 0;
}

// For what people bring from Python and from full C.
std::string_view advice_on(std::string_view word) {
  static const std::map<std::string_view, std::string_view> kAdvice{
      {"and", "; write &&"},
      {"or", "; write ||"},
      {"if", "; in an expression, write CONDITION ? A : B"},
      {"=", "; an assignment is a statement of its own, and a comparison is =="},
      {"#",
       "; there is no preprocessor, so write a constant as `const int N = 5;`, and a comment after "
       "//"},
      {".", "; functions have no prefix, as in sqrt(2.0)"}};
  const auto found = kAdvice.find(word);
  return found != kAdvice.end() ? found->second : "";
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) &&
         std::all_of(text.begin(), text.end(), is_word_letter);
}

Tokens::Tokens(const Program& program) : program_(program), text_(program.text) {
  if (text_.size() > kMaxTextBytes)
    throw UsageError("{}: is over the limit of {} KiB for a kernel", program.origin,
                     kMaxTextBytes >> 10);
  if (text_.find('\0') != std::string_view::npos)
    throw UsageError("{}: is not UTF-8 text; save it as UTF-8", program.origin);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  for (std::string_view rest = text_; !rest.empty();) rest.remove_prefix(scan(rest));
  const std::string_view last = tokens_.empty() ? text_.substr(0, 0) : tokens_.back().text;
  tokens_.push_back({Token::Kind::end, last.substr(last.size())});
}

size_t Tokens::scan(std::string_view rest) {
  const auto add = [&](Token::Kind kind, size_t length) {
    tokens_.push_back({kind, rest.substr(0, length)});
    return length;
  };
  const char first = rest.front();
  const Token here{Token::Kind::symbol, rest.substr(0, 1)};
  if (first == ' ' || (first >= '\t' && first <= '\r')) return 1;
  // Text copied from a web page has no-break spaces.
  if (rest.starts_with("\xC2\xA0")) return 2;
  if (rest.starts_with("//")) {
    if (program_.is_expression) fail(here, "there is no // operator; write floor(A / B)");
    return std::min(rest.find_first_of("\r\n"), rest.size());
  }
  if (rest.starts_with("/*")) {
    if (rest.find("*/", 2) == std::string_view::npos) fail(here, "this comment has no end");
    return rest.find("*/", 2) + 2;
  }
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1])))
    return add(Token::Kind::number, number_length(rest));
  if (is_word_letter(first))
    return add(Token::Kind::name,
               std::find_if_not(rest.begin(), rest.end(), is_word_letter) - rest.begin());
  if (const size_t length = symbol_length(rest)) return add(Token::Kind::symbol, length);
  if (first < ' ' || first > '~')
    fail(here, "this character is not ASCII, though it may look so; type it again");
  fail(here, "'{}' has no meaning here{}", first, advice_on(here.text));
}

bool Tokens::contains(std::string_view text) const {
  return std::ranges::find(tokens_, text, &Token::text) != tokens_.end();
}

const Token& Tokens::take() {
  const Token& token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool Tokens::accept(std::string_view text) {
  if (!sees(text)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && next_ > 0 && advice_on(peek().text).empty()) {
    // The fault is where the statement ends, which is often the line before.
    const std::string_view last = tokens_[next_ - 1].text;
    fail({Token::Kind::symbol, last.substr(last.size())}, "expected ';'");
  }
  fail_expecting(fmt::format("'{}'", text));
}

const Token& Tokens::expect_name() {
  if (peek().kind != Token::Kind::name) fail_expecting("a name");
  return take();
}

void Tokens::fail_expecting(std::string_view what) const {
  if (at_end()) fail(peek(), "expected {}, but the text ends", what);
  fail(peek(), "expected {}, not '{}'{}", what, peek().text, advice_on(peek().text));
}

std::string Tokens::point_at(const Token& at, std::string_view message) const {
  const size_t offset = at.text.data() - text_.data();
  const std::string_view before = text_.substr(0, offset);
  const size_t line_start = before.find_last_of("\r\n") + 1;
  const auto line = std::max(std::count(before.begin(), before.end(), '\n'),
                             std::count(before.begin(), before.end(), '\r')) +
                    1;
  const auto characters = [&](size_t from) {
    return static_cast<size_t>(
        std::count_if(before.begin() + from, before.end(), std::not_fn(continues_a_character)));
  };
  constexpr size_t kContext = 90;
  const size_t shown_start = std::max(line_start + kContext, offset) - kContext;
  std::string shown(text_.substr(
      shown_start, std::min(text_.find_first_of("\r\n", offset), offset + kContext) - shown_start));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("{}:{}:{}: {}\n  {}\n  {:>{}}", program_.origin, line,
                     characters(line_start) + 1, message, shown, '^', characters(shown_start) + 1);
}

}  // namespace headrace::apply
