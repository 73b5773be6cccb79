#include <gmock/gmock.h>

#include "core/redact/redact.h"
#include "reckon/json.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Drives the engine by hand, to deliver things in the orders that a network can.
class Intake : public ::testing::Test, private Journal {
 protected:
  Intake() {
    EngineSettings settings;
    settings.add_controllers(controllers);
    engine.begin_turn(1);
    engine.step(Started{settings.to_value()});
    engine.step(LeadershipChanged{true});
    engine.end_turn();
    list(widgets, {widget});
    engine.end_turn();
    list(parts, {});
    create = engine.end_turn().writes.at(0);
    log.clear();
  }

  void append(const Record& record, const State&) override {
    if (const auto* seen = record.as<ObjectSeen>())
      log.push_back("seen " + std::string(seen->object.at("/metadata/resourceVersion").str()));
    if (const auto* gone = record.as<ObjectGone>()) log.push_back("gone " + std::string(gone->key.name()));
  }

  Journal& journal() { return *this; }

  void list(const Source& source, std::initializer_list<Value> items) {
    engine.step(input::ListBegan{source});
    for (const Value& item : items) engine.step(input::Listed{source, item});
    engine.step(input::ListEnded{source});
  }

  static Value part(int version, std::string_view uid = "u1", std::string_view name = "w") {
    return yaml("{apiVersion: test.dev/v1, kind: Part, metadata: {namespace: a}}")
        .with("/metadata/name", name)
        .with("/metadata/uid", uid)
        .with("/metadata/resourceVersion", std::to_string(version));
  }

  std::vector<Controller> controllers{widget_controller()};
  std::vector<std::string> log;
  Engine engine{controllers, {}, *this};
  Source widgets{Key(kWidget, "", "")};
  Source parts{Key(kPart, "", "")};
  Value widget = yaml(kOneWidget).with("/metadata/finalizers", yaml("[test.dev/part]")).with("/metadata/uid", "w1");
  WriteRequest create;
};

TEST_F(Intake, AnOlderEventNeverReplacesAReplyAndAnEchoIsNotLogged) {
  engine.step(WriteOutcome{create, WriteResult::kStored, 201, part(10)});
  engine.step(input::Changed{parts, part(9, "earlier")});
  engine.step(input::Deleted{parts, part(9, "earlier")});
  engine.step(input::Changed{parts, part(10)});
  EXPECT_THAT(log, ElementsAre("seen 10"));
}

TEST_F(Intake, ALateReplyDoesNotBringBackADeletedObject) {
  engine.step(input::Changed{parts, part(10)});
  engine.step(input::Deleted{parts, part(11)});
  engine.step(WriteOutcome{create, WriteResult::kStored, 201, part(10)});
  EXPECT_THAT(log, ElementsAre("seen 10", "gone w"));
}

TEST_F(Intake, AListThatBeganBeforeOurWriteDoesNotUndoIt) {
  engine.step(input::ListBegan{parts});
  engine.step(WriteOutcome{create, WriteResult::kStored, 201, part(10)});
  engine.step(input::ListEnded{parts});
  EXPECT_THAT(log, ElementsAre("seen 10"));
}

TEST_F(Intake, ACachedListDoesNotBuryANewerNamesake) {
  engine.step(input::Changed{parts, part(10, "new")});
  engine.step(input::ListBegan{parts, true});
  engine.step(input::Listed{parts, part(5, "old")});
  EXPECT_THAT(log, ElementsAre("seen 10"));
}

TEST_F(Intake, ARelistLogsOnlyWhatDiffers) {
  list(parts, {part(1, "u1", "same"), part(2, "u2", "edited"), part(3, "u3", "deleted"), part(4, "u4", "recreated")});
  log.clear();
  engine.step(input::Gap{parts, "410"});
  list(parts, {part(1, "u1", "same").without("/kind").without("/apiVersion"), part(5, "u2", "edited"),
               part(6, "u5", "recreated")});
  EXPECT_THAT(log, ElementsAre("seen 5", "gone recreated", "seen 6", "gone deleted"));
}

TEST_F(Intake, ADeletionIsFoundEvenIfAnotherSourceLetsGoFirst) {
  list(parts, {part(1)});
  State copy;
  engine.state().snapshot([&](const SnapshotItem& item) { copy.restore(item); });
  Recorder recorder(std::move(copy), journal());
  const Source selected(Key(kPart, "a", ""), "pick=me");
  recorder.commit(SourceChanged{selected, SourceEvent::kOpened});
  reckon::Intake intake(recorder);
  intake.step(input::Changed{selected, part(1)});
  for (const Source& source : {selected, parts}) intake.step(input::ListBegan{source});
  for (const Source& source : {selected, parts}) intake.step(input::ListEnded{source});
  EXPECT_FALSE(recorder.state().objects().object({kPart, "a", "w"}));
}

TEST_F(Intake, AListIsBelievedAfterEtcdIsRestored) {
  list(parts, {part(50), part(51, "u2", "lost")});
  engine.step(input::Deleted{parts, part(52, "u2", "lost")});
  log.clear();
  list(parts, {part(20), part(21, "u2", "lost")});
  EXPECT_THAT(log, ElementsAre("seen 20", "seen 21"));
}

TEST_F(Intake, AWatchIsBelievedOverWhatAnotherSourceSawBeforeEtcdWasRestored) {
  list(parts, {part(50)});
  State copy;
  engine.state().snapshot([&](const SnapshotItem& item) { copy.restore(item); });
  Recorder recorder(std::move(copy), journal());
  const Source selected(Key(kPart, "a", ""), "pick=me");
  recorder.commit(SourceChanged{selected, SourceEvent::kOpened});
  reckon::Intake intake(recorder);
  intake.step(input::Deleted{parts, part(53, "u3", "buried")});
  intake.step(input::Changed{parts, part(54, "u4", "other")});
  intake.step(input::ListBegan{selected});
  intake.step(input::ListEnded{selected});
  log.clear();
  intake.step(input::Changed{selected, part(20, "u5")});
  intake.step(input::Changed{selected, part(21, "u3", "buried")});
  EXPECT_THAT(log, ElementsAre("gone w", "seen 20", "seen 21"));
}

TEST_F(Intake, NothingIsWrittenBetweenAGapAndItsList) {
  engine.step(WriteOutcome{create, WriteResult::kDropped});
  engine.step(input::Gap{parts, "410"});
  EXPECT_THAT(engine.end_turn().writes, IsEmpty());
  list(parts, {});
  EXPECT_EQ(engine.end_turn().writes.size(), 1);
}

TEST_F(Intake, AfterAnUnknownOutcomeTheReadDecides) {
  engine.step(WriteOutcome{create, WriteResult::kUnknown, 0, "timeout", part(10)});
  const WriteRequest next = engine.end_turn().writes.at(0);
  EXPECT_EQ(next.write.verb, Verb::kPatch);
  EXPECT_EQ(next.body().at("/metadata/resourceVersion"), "10");
}

TEST(Redactor, HidesSecretsInObjectsPatchesAndQuestionsButShowsThatTheyChanged) {
  const Redactor redactor{EngineSettings()};
  const Key key(kSecret, "a", "s");
  const Value secret = yaml(
      "{data: {p: canary, q: same, r: null}, metadata: {annotations: "
      "{kubectl.kubernetes.io/last-applied-configuration: canary}}}");
  EXPECT_EQ(redactor.object(key, secret)["data"], yaml("{p: <masked>, q: <masked>, r: null}"));
  EXPECT_EQ(to_json(redactor.object(key, secret)).find("canary"), std::string::npos);
  EXPECT_THAT(redactor.differences(key, secret, secret.with("/data/p", "rotated")),
              ElementsAre(Difference{"/data/p", kMasked, "<masked, changed>"}));

  const Value token = yaml("metadata: {annotations: {openshift.io/token-secret.value: canary}}");
  EXPECT_EQ(to_json(redactor.object(key, token)).find("canary"), std::string::npos);

  const Key asked = question({"hash", QuestionType::Mode::kPure}, 1, "canary");
  const Record record = redactor.record({1, 1, Answered{asked, yaml("{ok: true, secret: canary}")}});
  EXPECT_EQ(question_secret(record.as<Answered>()->question), kMasked);
  EXPECT_EQ(record.as<Answered>()->answer, yaml("{ok: true, secret: <masked>}"));
}

}  // namespace
}  // namespace reckon
