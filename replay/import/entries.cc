#include "replay/import/entries.h"

#include "core/value/json.h"
#include "replay/import/audit.h"
#include "replay/import/cloud_logs.h"
#include "replay/import/documents.h"
#include "replay/import/json_splitter.h"

namespace reckon {
namespace {

using What = Fact::What;

constexpr int kDeepestWrapping = 8;

bool is_named_object(const Value& value) {
  return !value["apiVersion"].str().empty() && !value["kind"].str().empty() && !value.at("/metadata/name").empty();
}

// Each entry says what it is, so one file may mix formats.
class EntryReader : public DocumentSink {
 public:
  EntryReader(const Input& input, ImportSummary& summary, FunctionRef<void(Fact)> emit)
      : input_(&input), summary_(&summary), emit_(emit) {}

  void document(const Value& value, const Value& list, uint64_t line) override {
    line_ = line;
    read(with_type_of_list(value, list), 0);
  }

  void broken(uint64_t line, std::string_view cause) override { doubts_.problem(input_->name, line, cause); }

  // Above the data it is a prompt or a warning. Further down it may be what is left of an entry.
  void noise(uint64_t line) override {
    doubts_.skip(ImportSummary::kForeignLines, input_->name, line);
    if (recognised_ && line > last_noise_ + 1) broken(line, "this is neither JSON nor YAML");
    last_noise_ = line;
  }

  // A dump is full of other text, which is not worth a complaint a line.
  void finish() {
    const std::string& name = input_->name;
    if (recognised_) ++summary_->files;
    if (!recognised_ && !input_->named) summary_->skip("files without Kubernetes data", name, 0);
    if (recognised_ || input_->named || name.ends_with(".json") || name.ends_with(".yaml")) {
      for (std::string& problem : doubts_.problems) {
        if (summary_->problems.size() < ImportSummary::kMostProblems) summary_->problems.push_back(std::move(problem));
      }
      summary_->problem_count += doubts_.problem_count;
    }
    if (!recognised_ && input_->named && doubts_.problem_count == 0)
      summary_->problem(name, 0,
                        line_ == 0 && doubts_.skipped.empty()
                            ? "it is empty"
                            : "it holds no objects, watch events or audit entries in JSON or YAML");
    if (!recognised_) return;
    for (const auto& [reason, some] : doubts_.skipped) summary_->skip(reason, some.first, 0, some.count);
  }

 private:
  void read(const Value& value, int depth) {
    if (depth > kDeepestWrapping) return skip(ImportSummary::kForeignDocuments);
    if (value.is_array()) return read_items(value, {}, depth);
    if (is_audit_event(value)) return read_audit(value);
    if (value["type"].is_string() && value["object"].is_object() && !value["kind"]) return read_watch_event(value);
    if (is_named_object(value)) {
      count("objects");
      return read_object(What::kSeen, value);
    }
    if (const Value event = audit_event_from_row(value)) return read_audit(event);
    if (value["kind"].str().ends_with("List")) {
      recognised_ = true;
      return read_items(value["items"], value, depth);
    }
    for (const std::string_view member : kListMembers) {
      if (value[member].is_array()) return read_items(value[member], value, depth);
    }
    if (value["kind"] == "Status" && value["code"] == 410) return read_watch_error(value);
    if (value["metadata"].is_object() && value["kind"] != "Status")
      return broken(line_, "an object lacks its apiVersion, kind or name");
    const Value wrapped = value["kind"] ? Value() : wrapped_json(value);
    if (!wrapped) return skip(ImportSummary::kForeignDocuments);
    const Result<Value> inner = wrapped.is_string() ? parse_json(wrapped.str()) : wrapped;
    return inner ? read(*inner, depth + 1) : broken(line_, "in the log message: " + inner.error().message);
  }

  void read_items(const Value& items, const Value& list, int depth) {
    for (const Value& item : items.items()) read(with_type_of_list(item, list), depth + 1);
  }

  void read_audit(const Value& event) {
    count("audit entries");
    if (!event["stageTimestamp"].empty() && time_in(event["stageTimestamp"]) == 0)
      broken(line_, "its time is not RFC 3339 with a zone, so the entry is kept without one");
    const std::string_view reason = read_audit_event(event, [&](Fact fact) { emit(std::move(fact)); });
    if (!reason.empty()) skip(reason);
  }

  void read_watch_event(const Value& event) {
    const std::string_view type = event.member("type").str();
    const Value& object = event.member("object");
    count("watch events");
    if (type == "ERROR") return read_watch_error(object);
    if (type == "BOOKMARK") {
      follow(object);
      return skip("watch bookmarks");
    }
    if (type != "ADDED" && type != "MODIFIED" && type != "DELETED")
      return broken(line_, "a watch event has an unknown type");
    if (!is_named_object(object)) return broken(line_, "a watch event's object lacks its apiVersion, kind or name");
    read_object(type == "DELETED" ? What::kEnded : What::kSeen, object);
  }

  void read_watch_error(const Value& status) {
    recognised_ = true;
    if (status["code"] != 410) return skip("watch errors other than an expiry");
    Fact gap;
    gap.what = What::kGap;
    gap.api_version = last_["apiVersion"].str();
    gap.kind = last_["kind"].str();
    gap.revision = revision_;
    gap.request_id = std::to_string(revision_) + gap.kind;
    emit(std::move(gap));
  }

  void read_object(What what, const Value& object) {
    if (object["apiVersion"].str().starts_with("meta.k8s.io/")) return skip("objects with metadata only");
    follow(object);
    emit(Fact::about(what, object));
  }

  void follow(const Value& object) {
    last_ = object;
    revision_ = std::max(revision_, revision_of(object));
  }

  void emit(Fact fact) {
    fact.ordinal = ++ordinal_;
    emit_(std::move(fact));
  }

  void count(const char* format) {
    recognised_ = true;
    ++summary_->entries[format];
  }

  void skip(std::string_view reason) { doubts_.skip(reason, input_->name, line_); }

  const Input* input_;
  ImportSummary* summary_;
  FunctionRef<void(Fact)> emit_;
  ImportSummary doubts_;  // Held back until it is clear whether the file is data at all.
  bool recognised_ = false;
  uint64_t line_ = 0;
  uint64_t last_noise_ = 0;
  uint64_t ordinal_ = 0;
  Value last_;  // With `revision_`, how far a watch had come.
  uint64_t revision_ = 0;
};

}  // namespace

void read_entries(const Input& input, ImportSummary& summary, FunctionRef<void(Fact)> emit) {
  LineReader lines(input.read);
  if (lines.is_binary() && input.named)
    return summary.problem(input.name, 0, "it is binary, and no archive of a known kind");
  EntryReader reader(input, summary, emit);
  if (!lines.is_binary()) split_documents(lines, reader);
  reader.finish();
}

}  // namespace reckon
