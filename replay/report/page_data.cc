#include "replay/report/page_data.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/history/kind_names.h"
#include "replay/output/record_json.h"
#include "replay/report/page_scope.h"
#include "replay/report/pool.h"
#include "replay/report/rows.h"
#include "replay/report/stories.h"

namespace reckon {
namespace {

constexpr size_t kMostStories = 200;

bool is_event(const Value& row) { return !row["event"].empty(); }

// The newest rows, and each object as it was before them.
struct Rows {
  std::deque<Value> kept;
  std::unordered_map<Value, Value, ValueHash> before;  // By subject.
  size_t events = 0;
  size_t dropped = 0;
  Seq start = 0;  // Objects are known from just before this record.

  void add(Value row) {
    events += is_event(row) ? 1 : 0;
    kept.push_back(std::move(row));
    while (events > kMostReportEvents || kept.size() > 2 * kMostReportEvents) drop_oldest();
  }

  void drop_oldest() {
    const Value row = std::move(kept.front());
    kept.pop_front();
    start = row["seq"].integer() + 1;
    if (row["state"])
      before[row["subject"]] =
          Value::object({{"subject", row["subject"]}, {"state", row["state"]}, {"object", row["object"]}});
    if (!is_event(row)) return;
    --events;
    ++dropped;
  }
};

class Gatherer {
 public:
  Gatherer(History& history, const PageOptions& options, const Masking& masking, std::vector<Value> types)
      : history_(history), options_(options), masking_(masking), types_(std::move(types)) {}

  Result<PageData> gather() {
    const DiagnoseOptions& question = options_.question;
    const Result<Value> findings = options_.object ? Value::array() : diagnose(history_, question, masking_);
    RECKON_TRY(findings);
    Result<PageScope> scope =
        options_.object ? PageScope::only(options_.object) : PageScope::of(history_, question, references_);
    RECKON_TRY(scope);
    const Redactor redactor = masking_(EngineSettings());
    std::vector<Value> stories;
    std::map<Seq, Key> causes;
    for (const Value& finding : findings->children().first(std::min(findings->size(), kMostStories))) {
      stories.push_back(story_of(finding, redactor));
      for (const auto& [key, seq] : mentions_in(finding)) {
        scope->add(key);
        if (seq != 0) causes.emplace(seq, key);
      }
    }
    RECKON_TRY(read(*scope, redactor));
    keep_what_fits();
    const Result<Value> earlier = earlier_rows(causes);
    RECKON_TRY(earlier);
    RECKON_TRY(history_.status());
    const std::vector<Value> rows(rows_.kept.begin(), rows_.kept.end());
    pool_.add(Value::object({{"program", question.program},
                             {"source", question.source},
                             {"scope", scope_value()},
                             {"window", options_.window},
                             {"kinds", kinds_value()},
                             {"stories", Value::array(stories)},
                             {"findings", findings->size()},
                             {"dropped", rows_.dropped},
                             {"start", rows_.start},
                             {"hasRecords", history_.has_records(question.period).value_or(true)},
                             {"before", objects_before()},
                             {"earlier", *earlier},
                             {"rows", Value::array(rows)}}));
    return PageData{std::move(pool_).json(), rows_.events, findings->size()};
  }

 private:
  Result<void> read(const PageScope& scope, const Redactor& first_redactor) {
    Redactors redactors(masking_);
    const auto begin = [&](const Moment& moment, const Redactor& redactor) {
      rows_.start = moment.seq() + 1;
      for (const ObjectState* held : select_objects(moment, {})) {
        if (!scope.has(held->key, moment.settings())) continue;
        const Value row = maker_.version_row(held->key, redactor.object(held->key, held->object));
        rows_.before[row["subject"]] = row;
      }
    };
    const Period& period = options_.question.period;
    RECKON_TRY(history_.scan(period, scope.scopes(), [&](const Record& record, const Moment& before) {
      const Redactor& redactor = redactors.of(record, before);
      if (rows_.start == 0) begin(before, redactor);
      const auto wanted = [&](const TimelineEntry& entry) { return scope.has(entry, before.settings()); };
      for (Value& row : maker_.rows_of(record, before, redactor, wanted)) rows_.add(std::move(row));
      return true;
    }));
    if (rows_.start == 0) {
      // A period may end before the history begins.
      if (const Result<Moment> quiet = history_.at(period.to, scope.scopes())) begin(*quiet, first_redactor);
    }
    // Nothing in the scope changed between the period's start and its first record.
    if (rows_.dropped == 0 && period.from.seq)
      rows_.start = std::min(rows_.start, std::max(*period.from.seq, history_.first_seq()));
    return {};
  }

  void keep_what_fits() {
    size_t fitting = 0;
    while (fitting < rows_.kept.size() && pool_.bytes() < options_.most_bytes)
      pool_.add(rows_.kept[rows_.kept.size() - ++fitting]);
    while (rows_.kept.size() > fitting) rows_.drop_oldest();
  }

  Value objects_before() {
    std::vector<Value> rows;
    rows.reserve(rows_.before.size());
    for (const auto& [subject, row] : rows_.before) rows.push_back(row);
    std::ranges::sort(rows, [](const Value& a, const Value& b) { return compare(a["subject"], b["subject"]) < 0; });
    for (Value& row : rows) {
      const bool is_wanted = !options_.is_served || options_.object;
      if (!is_wanted || pool_.bytes() > options_.most_bytes + (options_.most_bytes / 4)) row = row.without("/object");
      pool_.add(row);
    }
    return Value::array(rows);
  }

  // A cause may be older than the page's events.
  Result<Value> earlier_rows(const std::map<Seq, Key>& causes) {
    std::vector<Value> rows;
    for (const auto& cause : causes) {
      const Seq seq = cause.first;
      if (seq >= rows_.start) break;
      RECKON_TRY(history_.scan({{seq, {}}, {seq, {}}}, {cause.second}, [&](const Record& record, const Moment& before) {
        const auto wanted = [&](const TimelineEntry& entry) { return same_object(entry.key, cause.second); };
        for (const Value& row : maker_.rows_of(record, before, masking_(before.settings()), wanted))
          rows.push_back(row);
        return true;
      }));
    }
    return Value::array(rows);
  }

  Value scope_value() const {
    const ObjectQuery& query = options_.question.query;
    const auto end = [](const When& when) {
      return when.time  ? Value(format_time(*when.time))
             : when.seq ? Value("record " + std::to_string(*when.seq))
                        : Value();
    };
    return Value::object({{"kinds", Value(query.kinds).unless_empty()},
                          {"name", Value(query.name).unless_empty()},
                          {"namespace", Value(query.ns).unless_empty()},
                          {"cluster", query.cluster ? Value(*query.cluster) : Value()},
                          {"from", options_.is_served ? Value() : end(options_.question.period.from)},
                          {"to", options_.is_served ? Value() : end(options_.question.period.to)}});
  }

  // The words by which the command line knows each kind.
  Value kinds_value() {
    const EngineSettings settings = options_.object ? EngineSettings() : history_.all_kinds();
    Value kinds = Value::object();
    for (const Value& type : types_) {
      kinds = kinds.with_member(qualified_kind({type, "", ""}),
                                short_names_of(type, settings).appended(resource_of(type, settings)));
    }
    return kinds;
  }

  History& history_;
  const PageOptions& options_;
  const Masking& masking_;
  std::vector<Value> types_;
  diagnosis::References references_{types_};
  RowMaker maker_{history_, references_};
  Rows rows_;
  Pool pool_;
};

}  // namespace

Result<PageData> page_data(History& history, const PageOptions& options, const Masking& masking) {
  std::vector<Value> types;
  std::set<Key> seen;
  // Damage in another part of the history must not cost the page.
  static_cast<void>(history.for_each_type([&](const Value& type) {
    if (seen.emplace(type, "", "").second) types.push_back(type);
    return true;
  }));
  return Gatherer(history, options, masking, std::move(types)).gather();
}

Masking masking_for_others(History& history, Masking of_secrets, Redactor::Search credentials) {
  return [all = history.all_kinds(), of_secrets = std::move(of_secrets),
          credentials = std::move(credentials)](EngineSettings settings) {
    settings.kinds.insert(settings.kinds.end(), all.kinds.begin(), all.kinds.end());
    Redactor redactor = of_secrets(settings);
    redactor.hide_also(credentials);
    return redactor;
  };
}

}  // namespace reckon
