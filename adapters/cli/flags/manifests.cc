#include "adapters/cli/flags/manifests.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <system_error>

#include "reckon/files.h"
#include "reckon/text.h"
#include "replay/rerun/manifests.h"

namespace reckon {
namespace {

// A folder stands for its manifests, as with kubectl.
std::vector<std::string> files_named(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code not_a_folder;
    const auto first = static_cast<ptrdiff_t>(files.size());
    for (const auto& entry : std::filesystem::directory_iterator(path, not_a_folder)) {
      const std::string ending = entry.path().extension();
      if (ending == ".yaml" || ending == ".yml" || ending == ".json") files.push_back(entry.path());
    }
    std::sort(files.begin() + first, files.end());
    if (not_a_folder) files.push_back(path == "-" ? "/dev/stdin" : path);
  }
  return files;
}

// Empty if some controller reads the object.
std::string why_unknown(const Value& object, std::span<const Controller> controllers) {
  std::string hint;
  for (const Controller& controller : controllers) {
    for (const Use& use : controller.uses) {
      if (to_lower(object["kind"].str()) != to_lower(use.kind.kind)) continue;
      if (object["kind"] == use.kind.kind && use.kind.has_version(object["apiVersion"].str())) return {};
      if (hint.empty() || group_of(use.kind.api_version) == group_of(object["apiVersion"].str()))
        hint = fmt::format("; {} reads {} in {}", controller.name, use.kind.kind, use.kind.api_version);
    }
  }
  return fmt::format("no controller knows the kind {} in {}, so it plays no part{}", object["kind"].str(),
                     object["apiVersion"].str(), hint);
}

}  // namespace

std::string Manifest::place() const { return fmt::format("{}: {}", file, Key::of(object).to_string()); }

Result<std::vector<Manifest>> read_manifests(const Arguments& arguments, const EngineSettings& known) {
  std::vector<std::string> paths = arguments.all("filename");
  if (paths.empty()) return fail("name the manifests with -f", "see 'reckon plan --help'");
  paths.insert(paths.end(), arguments.operands.begin(), arguments.operands.end());
  std::vector<Manifest> all;
  for (const std::string& file : files_named(paths)) {
    const Result<std::string> text = read_file(file);
    RECKON_TRY(text);
    const Result<std::vector<Value>> objects = parse_manifests(*text, known, arguments.text("namespace", "default"));
    if (!objects) return fail(file, with_advice(objects.error(), "give manifests as for kubectl apply"));
    for (const Value& object : *objects) all.push_back({file, object});
  }
  if (all.empty()) return fail("the files hold no objects", "in a folder, only *.yaml, *.yml and *.json are read");
  return all;
}

void warn_of_unknown_kinds(std::span<const Manifest> manifests, std::span<const Controller> controllers) {
  for (const Manifest& manifest : manifests) {
    const std::string why = manifest.is_definition() ? "" : why_unknown(manifest.object, controllers);
    if (!why.empty()) fmt::print(stderr, "warning: {}: {}\n", printable(manifest.place()), printable(why));
  }
}

}  // namespace reckon
