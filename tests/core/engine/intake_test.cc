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
    Settings settings;
    settings.add_controllers(controllers);
    engine.begin_turn(1);
    engine.start(settings);
    engine.set_leader(true);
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
    cluster.list_began(source);
    for (const Value& item : items) cluster.listed(source, item);
    cluster.list_ended(source);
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
  ClusterInputs& cluster = engine.cluster();
  Source widgets{Key(kWidget, "", "")};
  Source parts{Key(kPart, "", "")};
  Value widget = yaml(kOneWidget).with("/metadata/finalizers", yaml("[test.dev/part]")).with("/metadata/uid", "w1");
  WriteRequest create;
};

TEST_F(Intake, AnOlderEventNeverReplacesAReplyAndAnEchoIsNotLogged) {
  cluster.write_finished({create, WriteResult::kStored, 201, part(10)});
  cluster.changed(parts, part(9, "earlier"));
  cluster.deleted(parts, part(9, "earlier"));
  cluster.changed(parts, part(10));
  EXPECT_THAT(log, ElementsAre("seen 10"));
}

TEST_F(Intake, ALateReplyDoesNotBringBackADeletedObject) {
  cluster.changed(parts, part(10));
  cluster.deleted(parts, part(11));
  cluster.write_finished({create, WriteResult::kStored, 201, part(10)});
  EXPECT_THAT(log, ElementsAre("seen 10", "gone w"));
}

TEST_F(Intake, AListThatBeganBeforeOurWriteDoesNotUndoIt) {
  cluster.list_began(parts);
  cluster.write_finished({create, WriteResult::kStored, 201, part(10)});
  cluster.list_ended(parts);
  EXPECT_THAT(log, ElementsAre("seen 10"));
}

TEST_F(Intake, ARelistLogsOnlyWhatDiffers) {
  list(parts, {part(1, "u1", "same"), part(2, "u2", "edited"), part(3, "u3", "deleted"), part(4, "u4", "recreated")});
  log.clear();
  cluster.gap(parts, "410");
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
  intake.changed(selected, part(1));
  for (const Source& source : {selected, parts}) intake.list_began(source);
  for (const Source& source : {selected, parts}) intake.list_ended(source);
  EXPECT_FALSE(recorder.state().objects().object({kPart, "a", "w"}));
}

TEST_F(Intake, AListIsBelievedAfterEtcdIsRestored) {
  list(parts, {part(50), part(51, "u2", "lost")});
  cluster.deleted(parts, part(52, "u2", "lost"));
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
  intake.deleted(parts, part(53, "u3", "buried"));
  intake.changed(parts, part(54, "u4", "other"));
  intake.list_began(selected);
  intake.list_ended(selected);
  log.clear();
  intake.changed(selected, part(20, "u5"));
  intake.changed(selected, part(21, "u3", "buried"));
  EXPECT_THAT(log, ElementsAre("gone w", "seen 20", "seen 21"));
}

TEST_F(Intake, NothingIsWrittenBetweenAGapAndItsList) {
  cluster.write_finished({create, WriteResult::kDropped});
  cluster.gap(parts, "410");
  EXPECT_THAT(engine.end_turn().writes, IsEmpty());
  list(parts, {});
  EXPECT_EQ(engine.end_turn().writes.size(), 1);
}

TEST_F(Intake, AfterAnUnknownOutcomeTheReadDecides) {
  cluster.write_finished({create, WriteResult::kUnknown, 0, "timeout", part(10)});
  const WriteRequest next = engine.end_turn().writes.at(0);
  EXPECT_EQ(next.write.verb, Verb::kPatch);
  EXPECT_EQ(next.body().at("/metadata/resourceVersion"), "10");
}

TEST(Redactor, HidesSecretsInObjectsPatchesAndQuestionsButShowsThatTheyChanged) {
  const Redactor redactor{Settings()};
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
