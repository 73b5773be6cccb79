#pragma once

#include <functional>
#include <vector>

#include "core/log/snapshot.h"
#include "core/state/settings.h"
#include "reckon/function_ref.h"
#include "reckon/patch.h"

namespace reckon {

constexpr std::string_view kMasked = "<masked>";

// What a Redactor put in the place of a value: as the whole text, or anywhere in a value.
bool is_mask(std::string_view text);
bool holds_mask(const Value& value);

// Replaces each part that a pattern names (see Use). Nulls stay, so it works on merge patches as on objects.
Value replace_parts(const Value& value, std::string_view pattern, FunctionRef<Value(const Value&)> replace);

// Removes the parts, and the last-applied annotation, which may repeat them.
Value drop_parts(const Value& object, const Value& patterns);

// Hides what is sensitive: Secrets' data, the paths that controllers declare, copies of either in annotations, secret
// settings, and the secret parts of questions and answers. Kinds match in any version and any cluster.
class Redactor {
 public:
  using Replace = std::function<Value(const Value&)>;

  // Finds more to replace: in an object or a patch, or without a key, in a message or any other value.
  using Search = std::function<Value(const Key&, const Value&, FunctionRef<Value(const Value&)> replace)>;

  // By default each sensitive value becomes kMasked.
  explicit Redactor(const EngineSettings& settings, Replace replace = {});

  // One that hides nothing, for --show-secrets.
  static Redactor none();

  // For what is passed on. One that hides nothing still does not.
  void hide_also(Search search) { search_ = std::move(search); }
  bool hides() const { return static_cast<bool>(replace_); }

  bool has_secrets(const Key& key) const;

  // An object, a patch of it, or an answer.
  Value object(const Key& key, const Value& object) const;
  Value message(const Value& message) const;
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

    bool applies_to(const Key& key) const { return kind == key.kind() && group == key.group(); }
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
  Search search_;
  Replace replace_;  // Empty if nothing is hidden.
};

}  // namespace reckon
