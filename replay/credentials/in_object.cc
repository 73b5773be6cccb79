#include "replay/credentials/in_object.h"

#include <algorithm>

#include "core/redact/encoded_text.h"
#include "core/value/children.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "replay/credentials/in_text.h"

namespace reckon {
namespace {

constexpr size_t kMostRemembered = 200'000;
constexpr int kMostTextLayers = 4;

// Lists are selected by labels, and the rest describes fields without holding their values.
constexpr std::string_view kSkippedFields[] = {"labels", "matchLabels", "managedFields", "openAPIV3Schema"};
constexpr std::string_view kNameFields[] = {"name", "user", "impersonatedBy", "manager", "image", "imageID"};
constexpr std::string_view kMessageWords[] = {"message", "note", "error", "reason"};
constexpr std::string_view kEnvWords[] = {"env", "envs", "environment", "vars"};
constexpr std::string_view kCommandWords[] = {"command", "commands", "cmd", "args", "arguments", "script"};
constexpr std::string_view kSqlOpenings[] = {"CREATE ", "ALTER ", "GRANT ", "INSERT INTO ", "UPDATE "};
constexpr std::string_view kChangeCause = "kubernetes.io/change-cause";  // A command line.

Value with_spans_replaced(const Value& value, std::vector<Span> spans, Replacer replace) {
  if (spans.empty()) return value;
  std::ranges::sort(spans, {}, &Span::begin);
  const std::string_view text = value.str();
  std::string masked;
  size_t done = 0;
  for (auto span = spans.begin(); span != spans.end();) {
    const size_t begin = span->begin;
    masked.append(text.substr(done, begin - done));
    for (done = begin; span != spans.end() && span->begin <= done; ++span) done = std::max(done, span->end);
    masked.append(replace(text.substr(begin, done - begin)).str());
  }
  return masked.append(text.substr(done));
}

bool is_sql(std::string_view text) {
  return std::ranges::any_of(kSqlOpenings, [&](std::string_view opening) { return trim(text).starts_with(opening); });
}

bool is_json(std::string_view text) { return trim(text).starts_with('{') || trim(text).starts_with('['); }

// A name and its value, as in env, httpHeaders and Helm's parameters.
bool is_pair(const Value& value) { return value.member("name").is_string() && value.member("value"); }

}  // namespace

class ObjectCredentials::Walk {
 public:
  Walk(ObjectCredentials& owner, Replacer replace, int layers = 0)
      : owner_(owner), rules_(owner.rules_), replace_(replace), layers_(layers) {}

  Value object(const Value& value, bool is_config_map) {
    if (!is_config_map && owner_.clean_.contains(value)) return value;
    const bool has_files = is_config_map || value.member("kind").str() == kConfigMap.kind;
    Value result = with_children(value, [&](const Value& key, const Value& child) {
      if (has_files && (key.str() == "data" || key.str() == "binaryData")) return variables(child, rules_.config_maps);
      if (key.str() == "value" && is_pair(value)) return marked(child, marking_of_variable(value["name"].str()));
      return field(owner_.field_named(key), child, value);
    });
    if (result != value || is_config_map) return result;
    if (owner_.clean_.size() == kMostRemembered) owner_.clean_.clear();
    owner_.clean_.insert(value);
    return value;
  }

  Value any(const Value& value, bool is_message = false) {
    if (value.is_object()) return object(value, false);
    if (value.is_string()) return text(value, is_message);
    return with_children(value, [&](const Value& /*key*/, const Value& item) { return any(item, is_message); });
  }

 private:
  Value field(Field field, const Value& value, const Value& parent) {
    switch (field.role) {
      case Role::kSkipped:
        return value;
      case Role::kName:
        return value.is_string() && value.str().find("://") == std::string_view::npos ? value : any(value);
      case Role::kMessage:
        return any(value, true);
      case Role::kAnnotations:
        return with_children(value, [&](const Value& key, const Value& child) { return annotation(key.str(), child); });
      case Role::kEnv:
        // "environment: production" is no variable.
        return value.is_string() ? any(value) : variables(value, rules_.env);
      case Role::kHeaders:
        return variables(value, rules_.commands);
      case Role::kCommand:
      case Role::kSql:
        if (rules_.commands != Hide::kMarked) return rules_.commands == Hide::kAll ? all(value) : value;
        return value.is_array() ? command(value, parent) : variables(value, Hide::kMarked);
      case Role::kNone:
        break;
    }
    return marked(value, field.marking);
  }

  Value whole(const Value& value) const { return is_mask(value.str()) ? value : replace_(value); }

  // Every text but the names of things, which leaves a list of parameters or a reference readable.
  Value all(const Value& value) {
    if (value.is_string()) return value.empty() ? value : whole(value);
    return with_children(value, [&](const Value& key, const Value& child) {
      return key.str() == "name" || key.str() == "valueFrom" ? any(child) : all(child);
    });
  }

  // A map from names to values, or a list of pairs or of "NAME=value".
  Value variables(const Value& value, Hide hide) {
    if (hide == Hide::kNothing) return value;
    if (value.children().empty()) return hide == Hide::kAll ? all(value) : any(value);
    return with_children(value, [&](const Value& key, const Value& child) {
      if (hide == Hide::kMarked) return marked(child, marking_of_variable(key.str()));
      if (key || !child.is_object()) return child.is_number() ? whole(child) : all(child);
      return with_children(child, [&](const Value& name, const Value& part) {
        if (name.str() != "value") return field(owner_.field_named(name), part, child);
        return part.is_number() ? whole(part) : all(part);
      });
    });
  }

  Value marked(const Value& value, Marking marking) {
    if (marking == Marking::kNone) return any(value);
    if (value.is_number()) return marking == Marking::kAlways ? whole(value) : value;
    if (value.is_string()) return marks(marking, value.str()) ? whole(value) : any(value);
    if (value.is_array())
      return with_children(value, [&](const Value& /*key*/, const Value& item) { return marked(item, marking); });
    // As in "password: {value: x}".
    const Value inner = value["value"];
    return inner && !is_pair(value) ? any(value.with_member("value", {})).with_member("value", marked(inner, marking))
                                    : any(value);
  }

  Value annotation(std::string_view key, const Value& value) {
    if (key == kChangeCause && rules_.commands == Hide::kAll) return all(value);
    if (rules_.quotations && holds_object(value.str())) return whole(value);
    const Marking marking = marking_of_field(key.substr(key.find('/') + 1));
    return marks(marking, value.str()) ? whole(value) : any(value, true);
  }

  Value command(const Value& words, const Value& container) {
    std::string program(container["image"].str());
    for (const Value& list : {container["command"], words}) {
      for (const Value& word : list.children().first(std::min<size_t>(list.size(), 2)))
        program += clip(word.str(), 256);
    }
    std::string_view previous;
    return with_children(words, [&](const Value& /*key*/, const Value& item) -> Value {
      const std::string_view word = item.str();
      const std::string_view flag = std::exchange(previous, word);
      const bool takes_value =
          flag.starts_with('-') && flag.find_first_of("= ") == std::string_view::npos && !word.starts_with("--");
      if (takes_value && marks(is_password_flag(program, flag) ? Marking::kAlways : marking_of_variable(flag), word))
        return whole(item);
      // The value runs to the end of the item, spaces and all.
      const size_t equals = word.find_first_of("= \n");
      size_t start =
          word.size() > 2 && is_password_flag(program, word.substr(0, 2)) && equals == std::string_view::npos ? 2 : 0;
      if (word.starts_with('-') && equals != std::string_view::npos && word[equals] == '=' &&
          marks(marking_of_variable(word.substr(0, equals)), word.substr(equals + 1)))
        start = equals + 1;
      const bool found = start != 0 && marks(Marking::kAlways, word.substr(start));
      return found ? with_spans_replaced(item, {{start, word.size()}}, replace_) : any(item);
    });
  }

  Value text(const Value& value, bool is_message) {
    const std::string_view text = value.str();
    if (text.size() < 4 || is_mask(text)) return value;
    if (rules_.commands == Hide::kAll && is_sql(text)) return whole(value);
    if (rules_.quotations ? holds_object(text) : holds_secret(text)) {
      // A message goes on to quote the object.
      const size_t start = is_message && text.find('{') != std::string_view::npos ? text.find('{') : 0;
      if (start == 0 || holds_object(text.substr(0, start))) return whole(value);
      return std::string(any(text.substr(0, start), true).str()).append(replace_(text.substr(start)).str());
    }
    if (const Value inner = parsed(text)) {
      const Value masked = Walk(owner_, replace_, layers_ + 1).any(inner);
      if (masked != inner) return is_json(text) ? to_json(masked) : to_yaml(masked);
      if (is_json(text)) return value;
    }
    if (encodes(text, [&](std::string_view plain) { return holds_credential(plain); })) return whole(value);
    return with_spans_replaced(value, spans_in(text, is_message || text.find(' ') != std::string_view::npos), replace_);
  }

  // Other YAML than an object's is searched as text, which keeps its order and comments.
  Value parsed(std::string_view text) const {
    if (layers_ == kMostTextLayers) return {};
    if (is_json(text)) return parse_json(text).value_or(Value());
    const Value object = has_key(text, "apiVersion") ? parse_yaml(text).value_or(Value()) : Value();
    return object["apiVersion"] ? object : Value();
  }

  bool holds_credential(std::string_view plain) {
    const Value inner = parsed(plain);
    const auto mask = [](const Value&) { return Value(kMasked); };
    return !spans_in(plain, true).empty() || (inner && Walk(owner_, mask, layers_ + 1).any(inner) != inner);
  }

  // A value that merely equals a masked one, as a host name may, is no quotation of it.
  std::vector<Span> spans_in(std::string_view text, bool may_quote) const {
    std::vector<Span> spans;
    find_named(text, spans);
    find_shaped(text, owner_.known_, spans);
    if (!may_quote) return spans;
    find_refused(text, rules_.quotations, owner_.known_, spans);
    owner_.known_.find(text, spans);
    return spans;
  }

  ObjectCredentials& owner_;
  const CredentialRules& rules_;
  Replacer replace_;
  int layers_;  // Of documents in strings.
};

Value ObjectCredentials::replace_in(const Key& key, const Value& value, Replacer replace) {
  Walk walk(*this, replace);
  const bool is_config_map = key.kind() == kConfigMap.kind && key.group().empty();
  return is_config_map ? walk.object(value, true) : walk.any(value, !key);
}

ObjectCredentials::Field ObjectCredentials::field_named(const Value& name) {
  if (const auto known = fields_.find(name); known != fields_.end()) return known->second;
  const std::string_view text = name.str();
  const std::vector<std::string> words = words_of(text);
  const std::string_view last = words.empty() ? std::string_view() : words.back();
  const std::pair<bool, Role> roles[] = {{is_one_of(text, kSkippedFields), Role::kSkipped},
                                         {is_one_of(text, kNameFields), Role::kName},
                                         {is_one_of(last, kMessageWords), Role::kMessage},
                                         {last == "annotations", Role::kAnnotations},
                                         {is_one_of(last, kEnvWords), Role::kEnv},
                                         {is_one_of(last, kCommandWords), Role::kCommand},
                                         {last == "headers", Role::kHeaders},
                                         {last == "sql", Role::kSql}};
  const auto* row = std::ranges::find(roles, true, &std::pair<bool, Role>::first);
  if (fields_.size() == kMostRemembered) fields_.clear();
  return fields_[name] = {row == std::end(roles) ? Role::kNone : row->second, marking_of_field(text)};
}

}  // namespace reckon
