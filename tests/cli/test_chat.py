CHAT = '''
import promptboard as pb
from promptboard.testing import ScriptedModel

def reply(request):
    return f"{len(request.messages)} messages, rules {'on' if 'kind' in str(request.messages) else 'off'}"

@pb.prompt(model=ScriptedModel(reply))
def chat(message: str, history: pb.History) -> str:
    """Talk.

    # Rules
    Be kind.
    """
'''


def test_the_terminal_chat_keeps_its_history_and_switches_sections(cli, tmp_path):
    (tmp_path / "app.py").write_text(CHAT)
    typed = "Hi\n/off rules\n你好\n/off nothing\n/on rules\nBye\n/sections\n/prompt\n"
    done = cli("run", "app.py:chat", stdin=typed)
    answers = ["2 messages, rules on", "4 messages, rules off", "6 messages, rules on"]
    assert (done.returncode, done.stdout.splitlines()[:3]) == (0, answers)
    assert 'no section "nothing"' in done.stderr
    assert "你好" in done.stdout
