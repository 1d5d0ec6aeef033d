#pragma once

#include "report/writer.hpp"

namespace flipfold::conformance::report {

/// GitHub's Markdown. It has no anchors and no bars.
class MarkdownWriter final : public Writer {
 public:
  explicit MarkdownWriter(const std::string& title);

  void heading(int level, const std::string& text, const std::string& anchor) override;
  void paragraph(const Line& line) override;
  void table(const Table& table) override;
  void listing(const std::string& text) override;
  void open_fold(const std::string& title) override;
  void close_fold() override;
  std::string finish() override { return text_; }

 private:
  std::string text_;
};

}  // namespace flipfold::conformance::report
