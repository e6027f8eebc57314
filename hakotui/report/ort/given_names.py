"""Common names of people in Latin letters, for masking them where no capital gives them away.

A name that is also an everyday word, such as will, mark or rose, is not listed.
"""

_ENGLISH = """
aaron adam adrian ahmed aisha alan albert alex alexander alexandra ali alice alicia allison amanda
amelia amy ana andrea andrew andy angela ann anna anne anthony antonio arthur ashley barbara becky
ben benjamin beth betty brandon brenda brian bruce carl carlos caroline catherine charles charlie
charlotte chloe chris christina christine christopher claire cynthia dan daniel danny dave david
deborah dennis diana diane diego donald donna dorothy douglas dylan edward elena elizabeth ella
ellen emily emma eric erin ethan eva fatima fiona fred gabriel gary george greg gregory hannah harry
heather helen henry ian isaac isabella ivan jack jacob jake james jamie jane janet jason jeff
jeffrey jennifer jenny jeremy jerry jesse jessica jill jim joan joe john jonathan jose joseph josh
joshua joyce juan judy julia julie justin karen kate katherine kathy katie keith kelly kenneth kevin
kim kimberly kyle larry laura lauren leo liam linda lisa liz logan lucas lucy luis luke margaret
maria marie martha martin mary matt matthew megan melissa mia michael michelle mike mohammed muhammad
nancy natalie nathan nicholas nicole nina noah oliver olivia omar oscar pamela patricia patrick paul
pete peter philip priya rachel raj ralph raymond rebecca richard robert roger ronald roy ruth ryan
sam samantha samuel sandra sara sarah scott sean sharon simon sofia sophia sophie stephanie stephen
steve steven susan teresa thomas tim timothy tina todd tom tony tyler victor victoria vincent walter
wendy william zachary zoe
anderson chen clark davis garcia gonzalez harris hernandez jackson johnson jones lee lewis lopez
martinez moore nguyen patel robinson rodriguez singh smith taylor thompson wang williams wilson zhang
"""
_JAPANESE = """
abe aoki endo fujii fujita fukuda goto hasegawa hashimoto hayashi ikeda inoue ishii ishikawa ito
kato kimura kobayashi kondo maeda matsuda matsumoto miura mori murakami nakagawa nakajima nakamura
nakano nishimura ogawa okada okamoto ono ota saito sakamoto sasaki sato shimizu suzuki takahashi
takeuchi tamura tanaka watanabe yamada yamaguchi yamamoto yamashita yamazaki yoshida
aiko akane akari akiko akira aoi asuka aya ayaka ayumi chihiro daiki daisuke emi erika hana hanako
haruka haruki haruna haruto hayato hikari himari hina hinata hiro hiroki hiroko hiroshi ichiro jiro
kaito kana kaori kazuki kazuya keiko ken kenji kenta koharu koji kota kumiko mai makoto mana manami
masaki masato mayu mayumi megumi mei miho mika miki minato mio misaki miyu mizuki momoka nana nanami
naoki naoko naomi natsuki ren riko riku rin rina ryo ryota saki sakura satoshi sayaka shota shun sora
sota takashi takeshi takumi takuya taro tatsuya tomoko tomoya tsubasa wataru yoko yosuke yui yuka
yuki yuko yuma yumi yuna yusuke yuta yuto yuya
"""
NAMES = frozenset(f"{_ENGLISH} {_JAPANESE}".split())
