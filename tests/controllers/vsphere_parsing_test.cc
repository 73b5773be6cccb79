#include <gmock/gmock.h>

#include "controllers/vsphere/external/credentials_file.h"

namespace reckon::vsphere {
namespace {

using testing::HasSubstr;

TEST(VSphereUrl, FillsInTheSchemeAndPath) {
  const std::pair<const char*, const char*> cases[] = {
      {"vc.example", "https://vc.example/sdk"},
      {"vc.example:8443", "https://vc.example:8443/sdk"},
      {"fd00::1", "https://[fd00::1]/sdk"},
      {"[fd00::1]:8443", "https://[fd00::1]:8443/sdk"},
      {"HTTPS://VC.example:443/Other", "https://vc.example/Other"},
      {"https://me:canary@vc.example", "https://vc.example/sdk"},
  };
  for (const auto& [server, url] : cases) EXPECT_EQ(parse_server(server).value().text, url);
  for (const char* bad : {"", "ftp://vc.example", "file:///sdk", "vc example", "vc.example\r\nX: y"})
    EXPECT_FALSE(parse_server(bad)) << bad;
}

TEST(VSphereUrl, IsNeverInClear) {
  for (const char* plain : {"http://vc.example", "HTTP://vc.example:443/sdk", "http://127.0.0.1"})
    EXPECT_THAT(parse_server(plain).error().message, HasSubstr("in clear"));
}

TEST(VSphereServerList, MatchesTheWholeAddressInAnySpelling) {
  const ServerList list = ServerList::parse(Value::array({"vc.example", "https://[fd00::1]:8443/sdk"})).value();
  for (const char* listed : {"vc.example", "VC.Example:443", "https://vc.example/sdk", "[fd00::1]:8443"})
    EXPECT_TRUE(list.check(parse_server(listed).value())) << listed;
  for (const char* other : {"vc.example:8443", "vc.example.test", "a.vc.example", "vc.example@other.test", "fd00::1",
                            "other.test/vc.example", "other.test#vc.example", "vc.example/a", "vc.example/sdk?a"})
    EXPECT_FALSE(list.check(parse_server(other).value())) << other;
  EXPECT_FALSE(ServerList::parse({})->check(parse_server("vc.example").value()));
  EXPECT_THAT(ServerList::parse(Value::array({"a", "http://b"})).error().message,
              HasSubstr("entry 2 of --credentials-servers"));
}

TEST(VSphereCredentials, KeepsQuotedTextAndNeverQuotesIt) {
  EXPECT_EQ(parse_credentials("username: 'vsphere.local\\user'\npassword: 'it''s'\nother: 1").value(),
            (Login{"vsphere.local\\user", "it's"}));
  EXPECT_EQ(parse_credentials("{username: u, password: 1234}").value().password, "1234");
  for (const char* bad : {"", "canary", "password: canary", "username: u\npassword:", "username: u\npassword: 'canary",
                          "username: u\npassword: [canary]", "username: u\npassword: *canary"}) {
    const Result<Login> login = parse_credentials(bad);
    ASSERT_FALSE(login) << bad;
    EXPECT_THAT(login.error().message, testing::Not(HasSubstr("canary")));
  }
}

}  // namespace
}  // namespace reckon::vsphere
