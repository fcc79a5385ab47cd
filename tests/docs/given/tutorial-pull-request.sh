git init --quiet --initial-branch main
git config user.name tester
git config user.email tester@example.com
git config commit.gpgsign false
