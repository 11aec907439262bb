"""What `stop_words="english"` removes: function words, and the pieces that contractions split into.

Saved states name this list rather than hold it, so a change would alter how they carry on.
"""

ENGLISH = frozenset(
    """
    a an the this that these those each every either neither some any no none all both few many much more
    most less least several such other others another own same enough

    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves one ones who whom whose which what
    whoever whichever whatever someone somebody something anyone anybody anything everyone everybody
    everything nobody nothing

    am is are was were be been being have has had having do does did doing done can cannot could may might
    must shall should will would ought

    ain aren couldn didn doesn don hadn hasn haven isn mightn mustn needn shan shouldn wasn weren wouldn
    d ll m re s t ve

    about above across after against along among amongst around as at before behind below beneath beside
    besides between beyond by despite down during except for from in inside into near of off on onto out
    outside over per since through throughout till to toward towards under until up upon via with within
    without

    and but or nor so yet although though because if unless whether while whereas than then once when
    whenever where wherever why how however therefore thus hence moreover otherwise instead

    not only also too very just even still already again ever never always often sometimes here there now
    almost quite rather perhaps else indeed further etc
    """.split()  # noqa: SIM905
)
