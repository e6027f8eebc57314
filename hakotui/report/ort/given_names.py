"""Common names of people in Latin letters, for masking them where no capital gives them away.

A name that is also an everyday word, such as will, mark or rose, is not listed.
"""

_ENGLISH = """
aaron adam adrian ahmed aisha alan albert alex alexander alexandra ali alice alicia allison amanda
amelia amy ana anderson andrea andrew andy angela ann anna anne anthony antonio arthur ashley
barbara becky ben benjamin beth betty brandon brenda brian bruce carl carlos caroline catherine
charles charlie charlotte chen chloe chris christina christine christopher claire clark cynthia dan
daniel danny dave david davis deborah dennis diana diane diego donald donna dorothy douglas dylan
edward elena elizabeth ella ellen emily emma eric erin ethan eva fatima fiona fred gabriel garcia
gary george gonzalez greg gregory hannah harris harry heather helen henry hernandez ian isaac
isabella ivan jack jackson jacob jake james jamie jane janet jason jeff jeffrey jennifer jenny
jeremy jerry jesse jessica jill jim joan joe john johnson jonathan jones jose joseph josh joshua
joyce juan judy julia julie justin karen kate katherine kathy katie keith kelly kenneth kevin kim
kimberly kyle larry laura lauren lee leo lewis liam linda lisa liz logan lopez lucas lucy luis luke
margaret maria marie martha martin martinez mary matt matthew megan melissa mia michael michelle
mike mohammed moore muhammad nancy natalie nathan nguyen nicholas nicole nina noah oliver olivia
omar oscar pamela patel patricia patrick paul pete peter philip priya rachel raj ralph raymond
rebecca richard robert robinson rodriguez roger ronald roy ruth ryan sam samantha samuel sandra sara
sarah scott sean sharon simon singh smith sofia sophia sophie stephanie stephen steve steven susan
taylor teresa thomas thompson tim timothy tina todd tom tony tyler victor victoria vincent walter
wang wendy william williams wilson zachary zhang zoe
"""
_JAPANESE = """
abe aiko akane akari akiko akira aoi aoki asuka aya ayaka ayumi chihiro daiki daisuke emi endo erika
fujii fujita fukuda goto hana hanako haruka haruki haruna haruto hasegawa hashimoto hayashi hayato
hikari himari hina hinata hiro hiroki hiroko hiroshi ichiro ikeda inoue ishii ishikawa ito jiro
kaito kana kaori kato kazuki kazuya keiko ken kenji kenta kimura kobayashi koharu koji kondo kota
kumiko maeda mai makoto mana manami masaki masato matsuda matsumoto mayu mayumi megumi mei miho mika
miki minato mio misaki miura miyu mizuki momoka mori murakami nakagawa nakajima nakamura nakano nana
nanami naoki naoko naomi natsuki nishimura ogawa okada okamoto ono ota ren riko riku rin rina ryo
ryota saito sakamoto saki sakura sasaki sato satoshi sayaka shimizu shota shun sora sota suzuki
takahashi takashi takeshi takeuchi takumi takuya tamura tanaka taro tatsuya tomoko tomoya tsubasa
watanabe wataru yamada yamaguchi yamamoto yamashita yamazaki yoko yoshida yosuke yui yuka yuki yuko
yuma yumi yuna yusuke yuta yuto yuya
"""
NAMES = frozenset(f"{_ENGLISH} {_JAPANESE}".split())
