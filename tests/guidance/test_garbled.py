# ruff: noqa: RUF001
import pytest

from autopolicy.guidance.garbled import hint_for

SOUND = [
    "这个项目用于管理配置文件，请先安装依赖。",
    "選項為：顯示本資訊",
    "設定ファイルを読み込みました",
    "설정 파일을 읽었습니다",
]


@pytest.mark.parametrize("text", [*SOUND, "你好", "错误：找不到文件 a.txt"])
@pytest.mark.parametrize("lost", ["\ufffd", "?"])
def test_utf8_that_was_read_as_gbk(text, lost):
    assert "read as GBK" in hint_for(text.encode().decode("gbk", "replace").replace("\ufffd", lost))


def test_a_flood_of_replacement_characters():
    assert "U+FFFD" in hint_for(SOUND[0].encode("gbk").decode("utf-8", "replace"))


def test_text_turned_to_question_marks():
    assert "turned to `?`" in hint_for('{"name": "配置文件"}'.encode("ascii", "replace").decode())


@pytest.mark.parametrize(
    "text", [*SOUND, "Déjà vu, привет", "?? new.txt", "Really????", "log-????-??.txt", "one \ufffd in a line", ""]
)
def test_sound_text_gets_no_hint(text):
    assert hint_for(text) == ""
