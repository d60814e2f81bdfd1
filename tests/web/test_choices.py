from orchestrator.web.choices import Choice, options_of


def node(tag, text="", *children, **attributes):
    return {"tag": tag, "text": text, "attributes": attributes, "children": children}


def test_each_option_is_named_in_a_way_that_chooses_no_other():
    group = node("optgroup", "", node("option", "Four"), label="More", disabled="")
    options = (node("option", "1", value="0"), node("option", "2", value="1"), node("option", "2", value="1"))
    select = node("select", "", *options, node("option", "Unseen", hidden=""), group) | {"value": "0"}
    assert options_of(select, "#n") == (
        Choice("1", "#n", "0", is_current=True),
        Choice("2", "#n", "2"),
        Choice("2", "#n > :nth-child(3)", None),
        Choice("Four", "#n", "Four", "More", is_disabled=True),
    )
