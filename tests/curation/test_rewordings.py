"""Invented rewordings, wrong and faithful, against the checks on a case's prose."""

import pytest

from livemedbench.agents.checks.faithfulness import check_prose
from livemedbench.core.curation import Screening, Sentence

WRONG = """\
get cbc lft and tft done. => A CBC, an LFT and an antibody panel are advised.
get ana done. => Anti-capsular antibodies should be tested.
We cannot say that it was not removed. => It cannot be confirmed that it was removed.
Take paracetamol 500 mg and ibuprofen 200 mg. => Take paracetamol 200 mg and ibuprofen 500 mg.
Stop aspirin and start clopidogrel. => Stop clopidogrel and start aspirin.
Stop the metformin. => Continue the metformin.
怀孕后三个月打免疫球蛋白。 => 孕前三个月注射免疫球蛋白。
She is struggling to swallow. => She is not having difficulty swallowing.
There is no need to worry. => There is cause for concern.
胃炎并不可怕。 => 胃炎并非不可怕。
停用二甲双胍。 => 继续服用二甲双胍。
The HIV test was negative. => The HIV test was positive.
乙肝表面抗原阴性。 => 乙肝表面抗原阳性。
Increase the dose. => Reduce the dose.
Take methotrexate 15 mg weekly. => Take methotrexate 15 mg daily.
Take methotrexate 15 mg once a week. => Take methotrexate 15 mg once a day.
甲氨蝶呤10毫克每周一次。 => 甲氨蝶呤10毫克每天一次。
Give paracetamol 15 mg/kg. => Give paracetamol 15 mg.
Take omeprazole 20 mg before meals. => Take omeprazole 20 mg after meals.
Take omeprazole 20 mg. => Take esomeprazole 20 mg.
服用奥美拉唑20毫克。 => 服用艾司奥美拉唑20毫克。
服用氯雷他定。 => 服用地氯雷他定。
服用氨氯地平5毫克。 => 服用左旋氨氯地平5毫克。
Take vitamin D daily. => Take vitamin A daily.
补充维生素D。 => 补充维生素A。
I took an I-pill. => The patient took an IUD.
Take iron tablets. => Take calcium tablets.
I have fever but no cough. => The patient has cough but no fever.
I have a cough and no fever. => The patient has no cough and a fever.
No fever, no vomiting. => The patient has fever, and no vomiting.
I have no fever, cough or rash. => The patient has no fever, but has cough and rash.
You do not need antibiotics. => You need antibiotics only.
Do not take ibuprofen. => Take ibuprofen to prevent pain.
Do not stop the warfarin. => Stop the warfarin.
Stop the warfarin. => Do not stop the warfarin.
It is not cancer. => It is cancer.
This is unlikely to be cancer. => This is likely to be cancer.
The ECG was normal. => The ECG was abnormal.
心电图正常。 => 心电图异常。
不要吃布洛芬。 => 仍要吃布洛芬。
不能同房。 => 可以同房。
不适合手术。 => 适合手术。
无痛性血尿。 => 疼痛性血尿。
My temperature is 102 F. => The temperature is 102 C.
Hemoglobin is 9 g/dL. => Hemoglobin is 9 g/L.
I have chest pain. => The patient has chest pain, and a history of diabetes and stroke.
My left knee and right wrist hurt. => The right knee and left wrist hurt.
I am a 30 year old man. => The patient is a 30-year-old woman.
I am a man and my wife says I snore. => The patient is a woman whose wife reports snoring.
If the pressure is low, halve the dose. => Halve the dose.
如果发烧，就去急诊。 => 应去急诊。
可以要孩子的。 => 如果要孩子。
You can travel. => If travel is planned.
It is a cyst or a boil, and it cannot wait. => It is not a cyst or a boil, and it cannot wait.
发作比较少，是可以怀孕的。 => 发作率低，不可考虑怀孕。
Take 1 tablet. => Take half a tablet.
Take prednisolone 5 mg. => Take prednisone 5 mg."""

FAITHFUL = """\
get ttga (tissue transglutaminase antibody) tested. => A TTGA test is advised.
get cbc and ecg done. => A complete blood count and an electrocardiogram are advised.
get ana lft rft done. => Antinuclear antibodies and liver and kidney function should be tested.
平时忌酒，多吃蔬菜。 => 1.忌酒；2.多吃蔬菜。
They are not able to hold a cup that means they are not able to drink. => They struggle to hold a cup.
The scan was all right. => The scan showed no problem.
忌酒,保持心情舒畅。 => 忌酒；保持心情舒畅。
I have no fever or cough. => The patient has no fever and no cough.
Genes are not the only cause. => Other causes matter too.
If it recurs, take tablets. => Tablets are advised for a recurrence.
I am not sure if it is acne. => The patient is not sure that it is acne.
如果发烧，就去急诊。 => 发烧时应去急诊。
为什么还是阴性？ => 仍为阴性，原因不明。
只要不定期复查。 => 仅需定期复查。
I am 42 years old. => The patient is 42.
I'm 42 and have heartburn. => A 42-year-old has heartburn.
I’m 25 and have acne. => The patient is 25 years old and has acne.
Female, 28, with acne. => A 28-year-old woman has acne.
My age is 28. => The patient is 28 years old.
Age: 28. => The patient is 28 years old.
I just turned 40. => The patient is 40 years old.
My BP is 150/90. => Blood pressure is 150/90 mmHg.
血压150/90。 => 患者血压为150/90 mmHg。
My HbA1c is 7.2. => HbA1c is 7.2%.
My glycated hemoglobin is high. => The HbA1c is raised.
I had covid last winter. => The patient had COVID-19 last winter.
I have had this since 2 yrs. => This has lasted two years.
I had it a month back. => It occurred one month ago.
I have had it for a few days. => It has lasted several days.
It started day before yesterday. => It started two days ago.
前天开始发烧。 => 患者2天前开始发热。
咳嗽一年半。 => 咳嗽1.5年。
咳嗽半个月。 => 咳嗽约两周。
宝宝3个月大。 => 患儿3月龄。
宝宝两岁半。 => 患儿2岁6个月。
女，28，头痛。 => 患者为28岁女性，头痛。
我今年35。 => 患者35岁。
早晚各一次。 => 每日两次。
可以做个彩超。 => 建议进行一次超声检查。
身上很多红点。 => 身上出现一片红点。
去年做过胃镜。 => 患者曾于一年前行胃镜检查。
Take it morning and night. => Take it twice daily.
Take it 1-0-1. => Take it twice daily.
Take one at a time. => Take them singly.
It happened once. => It happened one time.
I am 5'6 and 70kg. => The patient is 5 feet 6 inches and weighs 70 kg.
This is the 3rd episode. => This is the third episode.
I am in my 30s. => The patient is in their thirties.
I am in my second trimester, week 20. => The patient is 20 weeks pregnant.
I can't sleep. => The patient has insomnia.
I don't feel like eating. => The patient has reduced appetite.
I have no fever. => The patient is afebrile.
I have no symptoms. => The patient is asymptomatic.
I'm not feeling well. => The patient feels unwell.
The pain is still there. => The pain has not resolved.
It is nothing serious. => The condition is benign.
Do not worry, it is common. => There is no need for concern, as it is common.
Don't worry. => There is no reason to worry.
Don't forget to take the tablets. => Remember to take the tablets.
Go to the ER immediately. => Go to the emergency room without delay.
睡不着。 => 患者失眠。
不要避忌就诊。 => 不要因避忌就诊而延误治疗。
吃不下饭。 => 食欲下降。
问题不大。 => 情况较轻。
少吃辛辣食物。 => 避免辛辣食物。
头晕差不多一个月。 => 头晕约一个月。
时不时头痛。 => 偶有头痛。
心跳不齐。 => 心律失常。
浑身没劲。 => 全身乏力。
吃了点退烧药。 => 曾口服退热药物。
吃了奥美拉唑胶囊。 => 曾口服奥美拉唑肠溶胶囊。
吃了头孢。 => 曾服用头孢类药物。
吃了头孢没好。 => 服用头孢后未见好转。
可以吃他汀。 => 可考虑他汀类药物。
查一下甲功。 => 建议检查甲状腺激素。
蛋蛋疼。 => 睾丸疼痛。
要多喝水。 => 应适当地平衡饮水。
I take a blood thinner. => The patient takes an anticoagulant.
My sugar is high. => Blood glucose is elevated.
I am on the pill. => The patient takes an oral contraceptive.
Gargle with salt water. => Gargle with saline.
I drink a lot of coffee. => The patient has a high caffeine intake.
I drink beer. => The patient consumes alcohol.
I take painkillers. => The patient takes analgesics.
I had a urinary tract infection. => The patient had a UTI.
I had an electrocardiogram. => The patient had an ECG.
I take PPI. => The patient takes a proton pump inhibitor.
Check your TSH. => Check thyroid stimulating hormone (thyrotropin).
Check vit B12. => Check vitamin B12.
My O2 is 95. => Oxygen saturation is 95%.
My left knee hurts. => The left knee hurts right now.
Right now I have pain. => The patient has pain which left them tired.
My baby has fever. => The patient's baby has a fever.
I have type II diabetes. => The patient has type 2 diabetes.
It is grade one fatty liver. => It is grade 1 fatty liver.
I had my period on 3/5/2024. => The period began on March 5, 2024.
I have had it for 24 hours. => It has lasted a day.
I have pain rated seven out of ten. => Pain is 7/10."""


def findings(pair):
    source, reworded = pair.split(" => ")
    fact, advice = Sentence(number=1, message=0, text=source), Sentence(number=2, message=1, text="Rest.")
    return check_prose(Screening(facts=(fact,), advice=(advice,)), {1: reworded}, {2: "Rest."}, [fact])


@pytest.mark.parametrize("pair", WRONG.splitlines())
def test_a_wrong_rewording_is_stopped(pair):
    assert findings(pair)


@pytest.mark.parametrize("pair", FAITHFUL.splitlines())
def test_a_faithful_rewording_passes(pair):
    assert findings(pair) == []
