#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/value.h"

namespace reckon {

// What an import read, kept and left out. Nothing in it quotes the input, except the names of files.
struct ImportSummary {
  static constexpr size_t kMostProblems = 20;

  // Reasons that may stand for damage.
  static constexpr std::string_view kForeignLines = "lines that are neither JSON nor YAML";
  static constexpr std::string_view kForeignDocuments = "documents that are not Kubernetes data";
  static constexpr std::string_view kPrintedObjects =
      "objects in what may be a container's log; name the file to read them";

  struct Skipped {
    uint64_t count = 0;
    std::string first;  // "file:line"
  };

  uint64_t files = 0;
  std::map<std::string, uint64_t, std::less<>> entries;  // By format.
  std::map<std::string, Skipped, std::less<>> skipped;   // By reason.
  std::vector<std::string> problems;                     // "file:line: cause"; the first few.
  uint64_t problem_count = 0;

  uint64_t objects = 0;  // Distinct names with a body.
  uint64_t live = 0;
  uint64_t versions = 0;
  uint64_t deletions = 0;
  uint64_t requests = 0;  // Audit entries that became notes.
  uint64_t writes_without_body = 0;
  uint64_t dry_runs = 0;
  uint64_t gaps = 0;
  uint64_t duplicates = 0;

  // A line of 0 stands for the whole file.
  void skip(std::string_view reason, std::string_view file, uint64_t line, uint64_t count = 1);
  void problem(std::string_view file, uint64_t line, std::string_view cause);

  // Both are safe for a terminal. The caveats are the part of the text that a reader of the history must not miss.
  std::string text() const;
  std::string caveats() const;
  Value to_value() const;

 private:
  std::string warnings() const;
};

}  // namespace reckon
