#pragma once

#include <string_view>

#include "report/writer.hpp"

namespace flipfold::conformance::report {

/// Text, fit for an element or an attribute of HTML or SVG.
std::string escape_html(std::string_view text);

/// One file, with no script and no reference to any other. It opens anywhere, and nothing in a
/// result file can run.
class HtmlWriter final : public Writer {
 public:
  explicit HtmlWriter(std::string title) : title_(std::move(title)) {}

  void heading(int level, const std::string& text, const std::string& anchor) override;
  void paragraph(const Line& line) override;
  void table(const Table& table) override;
  void listing(const std::string& text) override;
  void open_fold(const std::string& title) override;
  void close_fold() override;
  std::string finish() override;

  /// For the charts and the spec, which escape their own text.
  void markup(std::string_view html) { body_ += html; }

 private:
  std::string title_;
  std::string menu_;
  std::string body_;
};

}  // namespace flipfold::conformance::report
