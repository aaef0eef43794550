# Definers queue, and each sees what the one before it committed, whatever its
# isolation level.

setup
{
    SELECT harness.define_model('a', replies => '[]'), harness.define_model('b', replies => '[]');
}
teardown { DELETE FROM harness.definition; }

session one
setup             { BEGIN; }
step one_defines  { SELECT harness.define_model('m', replies => '["one"]'); }
step one_links    { SELECT harness.define_model('a', replies => '[]', fallback => 'b'); }
step one_removes  { SELECT harness.undefine('model', 'a'); }
step one_commits  { COMMIT; }

session two
setup             { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step two_defines  { SELECT harness.define_model('m', replies => '["two"]'); }
step two_links    { SELECT harness.define_model('b', replies => '[]', fallback => 'a'); }
step two_uses     { SELECT harness.define_agent('x', 'a'); }
step two_commits  { COMMIT; }
step two_looks    { SELECT replies FROM harness.models WHERE name = 'm'; }

permutation one_defines two_defines one_commits two_commits two_looks
permutation one_links two_links one_commits two_commits
permutation one_removes two_uses one_commits two_commits
permutation two_uses one_removes two_commits one_commits
