import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.core.settings_file import SettingsFile, read_settings_file


@pytest.fixture
def load(tmp_path):
    def save_and_load(content):
        (tmp_path / "settings.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_settings_file(tmp_path / "settings.yaml")

    return save_and_load


def test_settings_come_back_as_they_were(load):
    names = [
        "007",
        "no",
        "null",
        "",
        "1e3",
        "12:30",
        "=",
        "<<",
        "a: b",
        "#x",
        "*a",
        "温度",
        " x ",
        "2024-01-31",
    ]
    settings = Settings(exclude=names, sheet="null", seed=3, na_values=[-999])
    saved = load(SettingsFile(settings.plain(), "root-cause", "my lots/{é}.csv").text())
    assert (Settings.parse(saved.values), saved.template, saved.data) == (
        settings,
        "root-cause",
        "my lots/{é}.csv",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_typed_text_stays_text(load, encoding):
    saved = load("sheet: 007\r\nexclude: [no, 1.50, é]\r\nencoding:\r\nseed: 010\r\n".encode(encoding))
    assert Settings.parse(saved.values) == Settings(sheet="007", exclude=["no", "1.50", "é"], seed=10)


def test_a_python_tag_is_not_run(load, tmp_path):
    with pytest.raises(InputError, match="not valid YAML"):
        load(f"seed: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("format: 2", "Upgrade"),
        ("seed: 1\nseed: 2", "'seed' is given twice"),
        ("seed: [1", "line 1"),
        ("seed: !!int x", "not valid YAML"),
        ("- seed", "name: value"),
        ("data: {week}", "Put it in quotes"),
        ("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "alias"),
        ("a: " + "[" * 600, "not valid YAML"),
        ("sheet: é".encode("cp1252"), "UTF-8"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_gets_its_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("written", "expected"),
    [("[NULL, 9999]", ["NULL", "9999"]), ("\n- null\n- ~", ["null", "~"]), ("NULL", "NULL"), ("null", None)],
)
def test_null_is_a_word_among_the_values_that_mean_empty(tmp_path, written, expected):
    (tmp_path / "settings.yaml").write_text(f"lot: NULL\nna_values: {written}\n")
    assert read_settings_file(tmp_path / "settings.yaml").values == {"lot": None, "na_values": expected}
