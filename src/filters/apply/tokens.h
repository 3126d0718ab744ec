#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "filters/apply/program.h"

namespace headrace::apply {

struct Token {
  enum class Kind { name, number, symbol, end };
  Kind kind = Kind::end;
  std::string_view text;  // in the program's own text, which gives its place
};

bool is_name(std::string_view text);

// The program's text, token by token, and messages that point into it.
class Tokens {
 public:
  explicit Tokens(const Program& program);

  size_t position() const { return next_; }
  bool contains(std::string_view text) const;

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool sees(std::string_view text) const { return peek().text == text; }
  bool at_end() const { return peek().kind == Token::Kind::end; }
  const Token& take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  const Token& expect_name();
  [[noreturn]] void fail_expecting(std::string_view what) const;

  template <class... Values>
  [[noreturn]] void fail(const Token& at, fmt::format_string<Values...> text,
                         Values&&... values) const {
    throw UsageError("{}", point_at(at, fmt::format(text, std::forward<Values>(values)...)));
  }
  template <class... Values>
  void warn(const Token& at, fmt::format_string<Values...> text, Values&&... values) {
    constexpr size_t kMaxWarnings = 20;
    if (warnings_.size() < kMaxWarnings)
      warnings_.push_back(point_at(at, fmt::format(text, std::forward<Values>(values)...)));
  }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  // Gives the length of what starts `rest`, and adds it if it is a token.
  size_t scan(std::string_view rest);
  std::string point_at(const Token& at, std::string_view message) const;

  const Program& program_;
  std::string_view text_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace headrace::apply
