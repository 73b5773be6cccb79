#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/commands/project_template.h"
#include "adapters/cli/output.h"
#include "adapters/config/configuration.h"
#include "reckon/text.h"
#include "store/io/files.h"

namespace reckon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 40;

// The template's word, and the project's.
using Renaming = std::pair<std::string_view, std::string>;

std::string kind_named(std::string_view name) {
  std::string kind;
  for (const std::string_view word : split(name, '-')) {
    if (!word.empty()) kind.append(1, word[0] >= 'a' ? word[0] - 'a' + 'A' : word[0]).append(word.substr(1));
  }
  return kind;
}

std::string plural_of(std::string word) {
  const auto ends_with = [&](std::string_view end) { return word.ends_with(end); };
  if (std::ranges::any_of(split("s x z ch sh", ' '), ends_with)) return word + "es";
  if (ends_with("y") && std::ranges::none_of(split("ay ey oy uy", ' '), ends_with))
    return word.substr(0, word.size() - 1) + "ies";
  return word + "s";
}

// In one pass, since a new word may hold an old one.
std::string renamed(std::string_view text, std::span<const Renaming> renamings) {
  std::string result;
  while (!text.empty()) {
    const auto found =
        std::ranges::find_if(renamings, [&](const Renaming& one) { return text.starts_with(one.first); });
    result += found != renamings.end() ? found->second : text.substr(0, 1);
    text.remove_prefix(found != renamings.end() ? found->first.size() : 1);
  }
  return result;
}

Result<void> check_group(const std::string& group) {
  const std::vector<std::string_view> labels = split(group, '.');
  if (labels.size() < 2 || group.size() > 200 || !std::ranges::all_of(labels, is_namespace_name))
    return fail(fmt::format("--group takes a domain name, not \"{}\"", group), "write one such as shop.example.com");
  if (("." + group).ends_with(".k8s.io") || ("." + group).ends_with(".kubernetes.io"))
    return fail(fmt::format("the group {} belongs to Kubernetes", group), "use a domain of your own");
  return {};
}

Result<Exit> run(const Arguments& arguments) {
  fs::path folder = arguments.operands[0];
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = folder.filename();
  if (!is_namespace_name(name) || name[0] < 'a' || name.size() > kLongestName || name == kAllControllers) {
    return fail(fmt::format("\"{}\" cannot name a controller", name),
                fmt::format("use up to {} lower-case letters, digits and '-', with a letter first, and not \"{}\"",
                            kLongestName, kAllControllers));
  }
  const std::string group = arguments.text("group", "example.com");
  RECKON_TRY(check_group(group));

  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return fail(fmt::format("{} exists, and is not an empty folder", folder.string()), "choose another name");
  if (fs::create_directories(folder, error); error) return system_failure("make", folder.string(), error);

  const std::string kind = kind_named(name);
  const Renaming renamings[] = {
      {"my-kind", name}, {"MyKind", kind}, {"mykinds", plural_of(to_lower(kind))}, {"example.com", group}};
  for (const auto& [file, text] : kProjectTemplate) {
    std::ofstream out(folder / file);
    if (!(out << renamed(text, renamings)).flush()) return system_failure("write", (folder / file).string());
  }
  print(printable(fmt::format("Wrote a controller for the kind {} to {}.", kind, folder.string())) +
        fmt::format(" In that folder, run:\n\n  make\n  kubectl apply -f crd.yaml\n  kubectl apply -f sample.yaml\n"
                    "  build/bin/{} run --data-dir data\n",
                    name));
  return Exit::kSuccess;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .operands = "NAME",
          .summary = "Write a new operator's project into the folder NAME",
          .example = "reckon init widget --group shop.example.com",
          .fewest_operands = 1,
          .most_operands = 1,
          .flags = {{"group", "DOMAIN", "The API group of its custom resource (default example.com)"}},
          .run = run};
}

}  // namespace reckon
