#pragma once

#include <functional>
#include <vector>

#include "core/base/function_ref.h"
#include "core/engine/settings.h"
#include "core/engine/snapshot.h"
#include "core/value/patch.h"

namespace reckon {

constexpr std::string_view kMasked = "<masked>";

// Replaces each part that a pattern names (see Use). Nulls stay, so it works on merge patches as on objects.
Value replace_parts(const Value& value, std::string_view pattern, FunctionRef<Value(const Value&)> replace);

// Removes the parts, and the last-applied annotation, which may repeat them.
Value drop_parts(const Value& object, const Value& patterns);

// Hides what is sensitive: Secrets' data, the paths that controllers declare, last-applied copies of either, secret
// settings, and the secret parts of questions and answers. Kinds match in any version and any cluster.
class Redactor {
 public:
  using Replace = std::function<Value(const Value&)>;

  // By default each sensitive value becomes kMasked.
  explicit Redactor(const Settings& settings, Replace replace = {});

  // One that hides nothing, for --show-secrets.
  static Redactor none();

  // Hides more, in one kind or, with an empty `kind`, in all.
  void add(std::string_view group, std::string_view kind, std::string_view pattern);

  bool has_secrets(const Key& key) const;

  // An object, a patch of it, or an answer.
  Value object(const Key& key, const Value& object) const;
  Key key(const Key& key) const;
  Write write(Write write) const;
  Record record(Record record) const;
  SnapshotItem item(SnapshotItem item) const;

  // As diff(), with sensitive values hidden but their changes still listed.
  std::vector<Difference> differences(const Key& key, const Value& before, const Value& after) const;

 private:
  struct Rule {
    std::string group;
    std::string kind;
    std::string pattern;

    bool applies_to(const Key& key) const { return kind.empty() || (kind == key.kind() && group == key.group()); }
  };

  Redactor() = default;
  Value hide(const Key& key, Value object, FunctionRef<Value(const Value&)> replace) const;
  Value config(Value config, const Value& secret_keys) const;
  Value settings(const Value& settings) const;
  Value memory(const Key& key, const Value& memory) const;
  Source source(const Source& source) const;
  void hide_reads(Trigger& trigger, std::vector<Read>& reads) const;

  std::vector<Rule> rules_;
  Value secret_config_keys_;
  Replace replace_;  // Empty if nothing is hidden.
};

}  // namespace reckon
