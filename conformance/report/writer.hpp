// What a report is made of. The sections give a Writer plain text, and only the Writer makes
// markup, so a device's name or an adapter's message cannot become any.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace flipfold::conformance::report {

/// A style with a meaning comes with a sign and a word too, so that colour is never all there is.
enum class Style : std::uint8_t { plain, code, strong, faint, good, bad, even, caution, absent };

struct Span {
  Span(std::string words, Style how = Style::plain, std::string to = "")
      : text(std::move(words)), style(how), anchor(std::move(to)) {}
  Span(const char* words) : text(words) {}

  std::string text;
  Style style = Style::plain;
  std::string anchor;  ///< Of the part of the page that it leads to.
};

using Line = std::vector<Span>;

struct Cell {
  Cell(Span main, Line below = {}) : first{std::move(main)}, second(std::move(below)) {}

  Line first;
  Line second;                ///< In smaller letters, under the first.
  std::optional<double> bar;  ///< From 0 to 1.
};

struct Table {
  enum class Look : std::uint8_t {
    figures,  ///< Every column but the first is aligned to the right.
    words,
    matrix,  ///< Its columns have one width.
    cards,   ///< On a narrow screen, each row is a card.
  };

  Look look;
  std::vector<std::string> heads;
  std::vector<std::vector<Cell>> rows = {};
};

class Writer {
 public:
  virtual ~Writer() = default;

  /// `level` is 2 or 3. One of level 2 with an anchor is in the page's menu.
  virtual void heading(int level, const std::string& text, const std::string& anchor) = 0;
  virtual void paragraph(const Line& line) = 0;
  virtual void table(const Table& table) = 0;
  /// Text to copy, or that a program printed.
  virtual void listing(const std::string& text) = 0;
  /// What lies between these two is hidden until it is asked for.
  virtual void open_fold(const std::string& title) = 0;
  virtual void close_fold() = 0;

  virtual std::string finish() = 0;
};

}  // namespace flipfold::conformance::report
