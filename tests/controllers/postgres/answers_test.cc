#include "controllers/postgres/external/answers.h"

#include "controllers/postgres/protocol/questions.h"
#include "reckon/json.h"
#include "reckon/scenario.h"
#include "tests/adapters/kube/fakes.h"

namespace reckon::postgres {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class PostgresAnswers : public ::testing::Test {
 protected:
  PostgresAnswers() {
    answerer = make_answerer({loop,
                              {},
                              [this](const HttpService& given) {
                                config = given;
                                auto made = std::make_unique<ManualTransport>();
                                pods.push_back(pod = made.get());
                                return made;
                              }})
                   .value();
  }

  void ask(const QuestionType& type, std::string_view arguments, const Value& ca = "Y2E=") {
    answerer->ask(question(type, yaml(arguments), ca),
                  [this](const Result<Value>& answer) { answers.push_back(answer.value()); });
    loop.advance();
  }

  // Answers the next request, whenever it comes, and returns its method.
  Method reply(const std::string& body, int status = 200) {
    for (int i = 0; i < 100 && pod->open.empty(); ++i) loop.advance(250 * kMillisecond);
    const uint64_t id = pod->find("/pg/");
    const Method method = pod->open.at(id).request.method;
    pod->finish(id, {status, body});
    loop.advance();
    return method;
  }

  void standby_at(const std::string& lsn) { reply(R"({"isPrimary": false, "receivedLsn": ")" + lsn + "\"}"); }
  Method backup_is(const std::string& name, const std::string& phase) {
    return reply(R"({"data": {"backupName": ")" + name + R"(", "phase": ")" + phase + "\"}}");
  }

  ManualLoop loop;
  std::shared_ptr<Answerer> answerer;
  HttpService config;
  ManualTransport* pod = nullptr;
  std::vector<ManualTransport*> pods;
  std::vector<Value> answers;
};

TEST_F(PostgresAnswers, MovingPositionsAloneAreNotDelivered) {
  ask(kPollInstances, "{pods: [{name: p, ip: '2001:db8::1'}], everySeconds: 10}");
  EXPECT_EQ(config.server, "https://[2001:db8::1]:8000");
  EXPECT_TRUE(config.key.empty());
  for (int i = 0; i < 10; ++i) standby_at("0/" + std::to_string(i));
  EXPECT_THAT(answers, ElementsAre(yaml("{pods: {p: {isPrimary: false, receivedLsn: 0/0}}, behind: []}")));
  loop.advance(9 * kSecond);
  EXPECT_THAT(pod->open, IsEmpty());

  reply("down at 12:00", 500);
  reply("down at 12:01", 500);
  ASSERT_THAT(answers, SizeIs(2));
  reply("{}");
  EXPECT_TRUE(answers.back().at("/pods/p/error"));
}

TEST_F(PostgresAnswers, AnElectionLearnsWhenPositionsHold) {
  ask(kPollInstances, "{pods: [{name: p, ip: 192.0.2.1}], electing: true}");
  standby_at("0/1");
  standby_at("0/2");
  EXPECT_EQ(answers.back(), yaml("{pods: {p: {isPrimary: false, receivedLsn: 0/2}}, behind: [], steady: false}"));
  standby_at("0/2");
  EXPECT_EQ(answers.back()["steady"], true);
}

TEST_F(PostgresAnswers, NewSettingsLearnWhenTheAnswerHolds) {
  ask(kPollInstances, "{pods: [{name: p, ip: 192.0.2.1}], settling: true}");
  standby_at("0/1");
  standby_at("0/2");
  EXPECT_EQ(answers.back()["steady"], false);
  standby_at("0/3");
  EXPECT_EQ(answers.back()["steady"], true);
  reply(R"({"isPrimary": false, "loadedConfigurationHash": "new"})");
  EXPECT_EQ(answers.back()["steady"], false);
}

TEST_F(PostgresAnswers, AStandbyIsBehindByItsPositionOrByThePrimarysWord) {
  ask(kPollInstances, "{pods: [{name: p, ip: 192.0.2.1}, {name: s, ip: 192.0.2.2}], everySeconds: 10}");
  const auto behind = [&](std::string_view primary) {
    pod = pods[0];
    reply(to_json(yaml(primary).with_member("isPrimary", true)));
    pod = pods[1];
    standby_at("1/0");
    return answers.back()["behind"].contains("s");
  };
  EXPECT_FALSE(behind("currentLsn: 1/FFFFFF"));
  EXPECT_TRUE(behind("currentLsn: 6/80000000"));
  EXPECT_FALSE(behind("replicationInfo: [{applicationName: s, state: streaming}]"));
  EXPECT_TRUE(behind("replicationInfo: [{applicationName: s, state: catchup}]"));
  EXPECT_TRUE(behind("replicationInfo: [{applicationName: other, state: streaming}]"));
  EXPECT_TRUE(behind("replicationSlotsInfo: [{slotName: _cnpg_s}]"));
  for (int i = 0; i < 10; ++i) behind("currentLsn: 6/0");
  EXPECT_THAT(answers, SizeIs(4));
  loop.advance(kSecond);
  EXPECT_THAT(pod->open, SizeIs(1));
}

TEST_F(PostgresAnswers, NothingIsSentToANameOrWithoutACa) {
  ask(kPollInstances, "pods: [{name: p, ip: other.example}]");
  ask(kControlData, "pod: {name: p, ip: 192.0.2.1}", {});
  EXPECT_EQ(pod, nullptr);
  ASSERT_THAT(answers, SizeIs(2));
  EXPECT_TRUE(answers[0].at("/pods/p/error"));
  EXPECT_TRUE(answers[1]["error"]);
}

TEST_F(PostgresAnswers, ABackupThatHasStartedIsNotStartedAgain) {
  ask(kStartBackup, "{pod: {ip: 192.0.2.1}, backupName: b}");
  EXPECT_FALSE(config.key.empty());
  EXPECT_EQ(reply("not recognized", 503), Method::kGet);
  EXPECT_EQ(reply(R"({"error": {"code": "ANOTHER_REQUEST_IN_PROGRESS"}})", 422), Method::kGet);
  EXPECT_EQ(backup_is("b", "completed"), Method::kGet);
  pod->finish(pod->find("/pg/"), {.error = "the connection broke"});
  EXPECT_EQ(backup_is("b", "starting"), Method::kGet);
  EXPECT_THAT(answers, IsEmpty());
  EXPECT_EQ(backup_is("b", "started"), Method::kGet);
  ASSERT_THAT(answers, SizeIs(1));
  EXPECT_FALSE(answers[0]["error"]);
}

TEST_F(PostgresAnswers, ABackupThatTheInstanceHasForgottenCannotBeStopped) {
  ask(kStopBackup, "{pod: {ip: 192.0.2.1}, backupName: b}");
  backup_is("b", "started");
  EXPECT_EQ(reply("{}"), Method::kPut);
  reply(R"({"data": {}})");
  ASSERT_THAT(answers, SizeIs(1));
  EXPECT_TRUE(answers[0]["error"]);
}

}  // namespace
}  // namespace reckon::postgres
