"""Requests in scripts that have no spaces, or whose words change their endings."""

# ruff: noqa: RUF001

import pytest

from skillsync import load_skill_index
from tests.support.skills import skill_md, write_files

SKILLS = {
    "电脑故障": ("排查无法开机、蓝屏和死机的原因。", "先检查电源，再看日志。"),
    "报销": ("填写差旅费用单，并核对发票。", "金额超过五千元时需要经理批准。"),
    "翻譯": ("把合約從英文譯成繁體中文。", "保留原本的格式。"),
    "議事録": ("会議の内容を要約し、宿題を抽出します。", "発言者の名前を残してください。"),
    "プリンター": ("紙詰まりやインク切れを直します。", "まず電源を入れ直します。"),
    "onigiri": ("おにぎりの作り方。", "𩸽も入れます。"),
    "휴가": ("연차를 신청하고 남은 일수를 계산합니다.", "팀장의 승인이 필요합니다."),
    "th-repair": ("แก้ปัญหาคอมพิวเตอร์ที่เปิดไม่ติดหรือทำงานช้า", "ตรวจสอบสายไฟก่อน"),
    "th-translate": ("แปลเอกสารจากภาษาอังกฤษเป็นภาษาไทย", "รักษารูปแบบเดิมไว้"),
    "lo-report": ("ຂຽນບົດລາຍງານການເງິນປະຈຳເດືອນ", ""),
    "km-repair": ("ជួសជុលកុំព្យូទ័រដែលខូច", ""),
    "my-repair": ("ကွန်ပျူတာပြဿနာများကိုဖြေရှင်းသည်", ""),
    "bo-translate": ("བོད་ཡིག་ནས་དབྱིན་ཡིག་ལ་སྒྱུར་བ།", ""),
    "hi-books": ("किताबों की सूची बनाता है।", ""),
    "ar-books": ("يُلَخِّص كِتَاب", ""),
    "проверка-договоров": ("Ищет риски в условиях поставки.", ""),
    "pdf": ("⚠️Merges PDF files.", ""),
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    files = {}
    for number, (name, (description, body)) in enumerate(SKILLS.items()):
        files[f"{number}/SKILL.md"] = skill_md(name, description, body=body)
    return load_skill_index(write_files(tmp_path_factory.mktemp("skills"), files))


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("电脑坏了怎么办", "电脑故障"),
        ("我的电脑今天早上突然不动了", "电脑故障"),
        ("蓝屏了怎么办？", "电脑故障"),
        ("出差回来怎么报销", "报销"),
        ("帮我看看这个发票", "报销"),
        ("請幫我翻譯這份文件", "翻譯"),
        ("プリンターが動かないんですが、どうすればいいですか", "プリンター"),
        ("インクがなくなった", "プリンター"),
        ("さっきの会議をまとめて", "議事録"),
        ("おにぎり", "onigiri"),
        ("𩸽", "onigiri"),
        ("PDFをひとつにしてください", "pdf"),
        ("다음 주에 휴가를 쓰고 싶어요", "휴가"),
        ("คอมพิวเตอร์เสียทำอย่างไรดี", "th-repair"),
        ("ช่วยแปลเอกสารนี้หน่อยครับ", "th-translate"),
        ("แปล", "th-translate"),
        ("ຊ່ວຍຂຽນລາຍງານໃຫ້ແດ່", "lo-report"),
        ("កុំព្យូទ័ររបស់ខ្ញុំខូចហើយ", "km-repair"),
        ("ကျွန်တော့်ကွန်ပျူတာပျက်နေတယ်", "my-repair"),
        ("དབྱིན་ཡིག་སྒྱུར་རོགས།", "bo-translate"),
        ("सूची बनाओ", "hi-books"),
        ("كتاب", "ar-books"),
        ("посмотри договор с новым клиентом", "проверка-договоров"),
        ("merge", "pdf"),
    ],
)
def test_the_right_skill_comes_first(index, query, best):
    assert [match.skill.name for match in index.select(query, top_k=1)] == [best]


@pytest.mark.parametrize(
    "query",
    [
        "怎么办",
        "明天的天气怎么样",
        "我想知道世界上最高的山的名字",
        "週末はどこへ行けばいいですか",
        "インドのカレーが食べたい",
        "오늘 날씨가 어때요",
        "พรุ่งนี้อากาศเป็นอย่างไรบ้าง",
        "ฉันอยากกินข้าวผัดที่ร้านใกล้บ้าน",
        "ថ្ងៃនេះអាកាសធាតុយ៉ាងម៉េចដែរ",
        "कुत्ता बीमार",
        "какая завтра погода в Москве",
    ],
)
def test_an_unrelated_request_gets_nothing(index, query):
    assert index.select(query) == []
