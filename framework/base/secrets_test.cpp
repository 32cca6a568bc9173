#include "base/secrets.hpp"

#include <algorithm>
#include <random>

#include "support/profile.hpp"

namespace shim::test {
namespace {

// Bars stand for the NULs between arguments.
std::string hidden(std::string command) {
  std::ranges::replace(command, '|', '\0');
  command = without_secrets(command);
  std::ranges::replace(command, '\0', '|');
  return command;
}

}  // namespace

TEST_CASE("secrets: the usual ways to pass one are hidden") {
  for (const auto& [given, shown] : std::vector<std::pair<std::string, std::string>>{
           {"app|--password=two words|-v", "app|--password=***|-v"},
           {"app|--api-key|two words|-v", "app|--api-key|***|-v"},
           {"app --password=hunter2 -v", "app --password=*** -v"},
           {"env|PGPASSWORD=hunter2|HF_TOKEN=hunter2|psql", "env|PGPASSWORD=***|HF_TOKEN=***|psql"},
           {"java|-Ddb.apiKey=hunter2|Main", "java|-Ddb.apiKey=***|Main"},
           {"sh|-c|run --secret 'two words' x", "sh|-c|run --secret '***' x"},
           {"git|clone|https://me:hunter2@host/a", "git|clone|https://me:***@host/a"},
           {"curl|-H|Authorization: Bearer hunter2|-u|me:hunter2",
            "curl|-H|Authorization: ***|-u|***"},
           {R"(post|{"user": "me", "password": "hunter2"})",
            R"(post|{"user": "me", "password": "***"})"},
           {"get|http://host/?a=1&token=hunter2", "get|http://host/?a=1&token=***"},
           {"curl|-sSu|me:hunter2|--proxy-user|me:hunter2", "curl|-sSu|***|--proxy-user|***"},
           {"app|--password1=hunter2", "app|--password1=***"},
           {"git|clone|https://me:hun/ter2@host/a", "git|clone|https://me:***@host/a"},
           {R"(sh|-c|x; TOKEN=ab"hunter 2" app)", "sh|-c|x; TOKEN=*** app"},
           {"app|--password|-hunter2|-v", "app|--password|***|-v"},
           {"app --token --Hunter2 -v", "app --token *** -v"},
           {"app|--auth|-password|hunter2|-v", "app|--auth|***|-v"},
           {"curl|--use-token|-u|me:hunter2|-v", "curl|--use-token|***|-v"},
           {"sort|--key=2|--key=hunter2|--key=123456", "sort|--key=2|--key=***|--key=***"},
           {"docker|login|-p|hunter2", "docker|login|-p|***"},
           {"mysql|-phunter2|shop", "mysql|-p***|shop"},
           {"sshpass|-p|hunter2|ssh|host", "sshpass|-p|***|ssh|host"},
           {"openssl|enc|-passin|pass:hunter2", "openssl|enc|-passin|pass:***"},
           {"aws|configure|set|aws_secret_access_key|hunter2",
            "aws|configure|set|aws_secret_access_key|***"},
           {"tool|ghp_ABCDEFGHIJ0123456789abcdefghij", "tool|***"}}) {
    CHECK(hidden(given) == shown);
  }
}

TEST_CASE("secrets: ordinary commands stay as they are") {
  for (const char* command :
       {"mkdir|-p|build", "gcc|-c|token.c|-o|key.o", "mysql|-p|shop", "cat|/etc/passwd|notes",
        "train|--max-tokens=100|--tokenizer|gpt|--password-file=/run/p", "env|PWD=/home|monkey=1",
        "ssh|git@host", "curl|http://host:80/a@b", "app|--no-password|-v",
        "psql|--password|--host=a", "sort --key=2,3nr --key 1", "ssh|login|-p|22",
        "docker|run|-p|80:80"}) {
    CHECK(hidden(command) == command);
  }
}

TEST_CASE("secrets: any text only shrinks, and what is hidden stays so") {
  const Strings pieces{"--token", "=", "|", " ", "'", "\"", ":", "://", "@", "x", "mysql", "-p"};
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  for (int turn = 0; turn < 5000; ++turn) {
    std::string command;
    for (size_t count = random() % 10; count > 0; --count) {
      command += pieces[random() % pieces.size()];
    }
    REQUIRE(hidden(command).size() <= command.size());
    REQUIRE(hidden(command + "|x|--password=hunter2").find("hunter2") == std::string::npos);
  }
}

}  // namespace shim::test
