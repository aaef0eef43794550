/*
 * style.c
 *		The page's style sheet.  It follows the reader's choice of light or dark.
 */
#include "postgres.h"

#include "page/page.h"

static void
style_colours(Html *html)
{
	html_put(html,
			 ":root{color-scheme:light dark;--page:#fff;--panel:#f5f6f8;--line:#d9dde3;"
			 "--ink:#1c2128;"
			 "--faint:#59636e;--link:#0a5cc2;--good:#17692f;--good-bg:#e3f6e8;--bad:#b81f2b;"
			 "--bad-bg:#fdeaea;--warn:#7d5200;--warn-bg:#fff4d2;--model:#3b78d8;--tool:#149a8c;"
			 "--check:#8a5cd6;--repair:#e08a12;--wait:#aab2bd}\n"
			 "@media(prefers-color-scheme:dark){:root{--page:#11151a;--panel:#1a2028;"
			 "--line:#323b46;"
			 "--ink:#e3e8ee;--faint:#9aa5b1;--link:#72b0ff;--good:#5fd07c;--good-bg:#132a1b;"
			 "--bad:#ff8585;--bad-bg:#33181b;--warn:#e8bb55;--warn-bg:#2d2410;--model:#5b95f0;"
			 "--tool:#2bb8a8;--check:#a984ee;--repair:#eda03a;--wait:#5d6875}}\n"
			 ".good{--tone:var(--good);--tint:var(--good-bg)}.bad{--tone:var(--bad);"
			 "--tint:var(--bad-bg)}\n"
			 ".warn{--tone:var(--warn);--tint:var(--warn-bg)}.plain{--tone:var(--faint);"
			 "--tint:var(--panel)}\n"
			 ".model{--hue:var(--model)}.tool{--hue:var(--tool)}.check{--hue:var(--check)}\n"
			 ".repair{--hue:var(--repair)}.wait{--hue:var(--wait)}.mark{--hue:var(--faint)}\n"
			 ".wrong{--hue:#e5323f}\n");
}

static void
style_text(Html *html)
{
	html_put(html,
			 "*{box-sizing:border-box}\n"
			 "body{margin:0;background:var(--page);color:var(--ink);"
			 "font:14px/1.5 system-ui,sans-serif;"
			 "overflow-wrap:anywhere}\n"
			 "main{max-width:1120px;margin:auto;padding:24px 16px}\n"
			 "h1{font-size:24px;margin:0}h2{font-size:17px;margin:28px 0 8px}\n"
			 "h1 span,h2 span,.note,.took,dt,footer,.facts{color:var(--faint);font-weight:400}\n"
			 "p,ul,dl,dd{margin:0;padding:0}ul{list-style:none}b{font-weight:600}"
			 "footer{margin-top:32px}\n"
			 "a{color:var(--link)}"
			 "code,.diff{font:12.5px/1.5 ui-monospace,Menlo,Consolas,monospace}\n"
			 "[id]{scroll-margin-top:72px}dt:target,.message:target{background:var(--warn-bg)}\n"
			 "dl{display:grid;grid-template-columns:8.5em minmax(0,1fr);gap:2px 12px}\n"
			 "dd,.text,.reason{white-space:pre-wrap;max-height:24em;overflow:auto}\n"
			 "dd:has(table){max-height:none}\n"
			 ".badge,.tag{padding:1px 7px;border-radius:9px;font-size:12px;white-space:nowrap}\n"
			 ".badge{color:var(--tone);background:var(--tint);font-weight:600}\n"
			 ".tag{border:1px solid var(--line)}.ref{font-size:12px;white-space:nowrap}\n"
			 ".scroll{overflow-x:auto}summary{cursor:pointer}\n");
}

static void
style_summary(Html *html)
{
	html_put(html,
			 ".facts,.counts{display:flex;flex-wrap:wrap;gap:2px 20px}.facts b{color:var(--ink);"
			 "font-weight:400}\n"
			 "#outcome{margin-top:16px;padding:14px 16px;border-left:5px solid var(--tone);"
			 "border-radius:6px;"
			 "background:var(--tint);display:grid;grid-template-columns:minmax(0,1fr);gap:10px}\n"
			 "#outcome h2{margin:0;font-size:21px;color:var(--tone)}"
			 "#outcome h2 code{margin-left:6px}\n"
			 ".reason{font-size:15px}#outcome .cards{background:var(--page)}"
			 ".counts a{color:inherit}\n"
			 ".beside{display:flex;flex-wrap:wrap;gap:0 32px}#task{flex:1 1 320px;min-width:0}\n"
			 "#task .text{background:var(--panel);border-radius:6px;padding:10px 12px;"
			 "margin-bottom:6px}\n"
			 "#plan{max-width:100%%}#plan h2{margin-left:24px}\n"
			 ".box rect{fill:var(--tint);stroke:var(--tone)}.box text{fill:var(--ink);"
			 "font-size:13px}\n"
			 ".box .caption{fill:var(--tone);font-size:12px}marker{fill:var(--faint)}\n"
			 ".current rect{stroke:var(--model);stroke-width:2}\n"
			 ".edge{fill:none;stroke:var(--faint);stroke-width:1.3;marker-end:url(#arrow)}\n");
}

static void
style_timeline(Html *html)
{
	html_put(html,
			 ".row{display:grid;grid-template-columns:minmax(0,1fr) 480px 6.5em;gap:0 12px;"
			 "align-items:center;"
			 "padding:2px 6px}\n"
			 "summary.row:hover{background:var(--panel)}"
			 "summary::-webkit-details-marker{display:none}\n"
			 ".what{white-space:nowrap;overflow:hidden;text-overflow:ellipsis}"
			 ".span b{font-weight:400}\n"
			 ".what i{display:inline-block;width:9px;height:9px;margin-right:8px;"
			 "border-radius:2px;"
			 "background:var(--hue)}\n"
			 ".took{text-align:right;font-size:12px;white-space:nowrap}\n"
			 ".bar{display:block;width:100%%;height:11px;background:var(--panel)}"
			 ".bar rect{fill:var(--hue)}\n"
			 ".lulls{height:3px;background:none}.lanes{padding-bottom:10px}\n"
			 ".group,.group+.span,.lanes+.span{border-top:1px solid var(--line)}\n"
			 ".group>summary{padding-block:5px}.group>details{margin-left:18px}\n"
			 ".group>summary .what::before{content:'\\25B8';display:inline-block;width:17px}\n"
			 ".group[open]>summary .what::before{content:'\\25BE'}\n"
			 ".span>dl{margin:2px 6px 8px 23px;padding:8px 12px;border-radius:6px;"
			 "background:var(--panel)}\n");
}

static void
style_lists(Html *html)
{
	html_put(html,
			 ".cards{border:1px solid var(--line);border-radius:6px}.cards:empty{display:none}\n"
			 ".cards>li{padding:8px 12px}.cards>li+li{border-top:1px solid var(--line)}\n"
			 ".more>summary{padding:5px 6px}.more .more{margin-left:18px}\n"
			 "table{border-collapse:collapse}th{font-weight:400;text-align:left}\n"
			 ".diff{margin:3px 0;min-width:min(100%%,36em)}.diff th{background:var(--panel)}\n"
			 ".diff td,.diff th{border:1px solid var(--line);padding:2px 8px;vertical-align:top}\n"
			 "del,ins{text-decoration:none}del{color:var(--bad)}ins{color:var(--good)}\n"
			 "del:not(:empty)::before{content:'\\2212  '}ins:not(:empty)::before{content:'+ '}\n"
			 ".measures{display:grid;grid-template-columns:repeat(auto-fill,minmax(138px,1fr));"
			 "gap:8px 16px}\n"
			 ".measures .bar{height:5px}.measures .note{font-size:12px}\n"
			 ".figures{margin-top:12px;white-space:nowrap}.figures th{color:var(--faint)}\n"
			 ".figures tr>*{padding:3px 0;border-bottom:1px solid var(--line)}\n"
			 ".figures tr>*+*{text-align:right;padding-left:20px}\n"
			 ".message{margin:6px 0 6px 18px;padding:4px 12px;"
			 "border-left:3px solid var(--hue,var(--wait))}\n"
			 ".assistant{--hue:var(--model)}\n"
			 "@media(max-width:960px){.row{grid-template-columns:minmax(0,1fr) 30vw 6.5em}}\n"
			 "@media(max-width:600px){.row{grid-template-columns:minmax(0,1fr) auto;"
			 "padding:3px 0}\n"
			 ".row .bar{grid-area:2/1/3/3;height:4px}.group>details{margin-left:0}"
			 ".group>.span .what{"
			 "padding-left:17px}dl{grid-template-columns:minmax(0,1fr);gap:0}dt{font-size:12px;"
			 "margin-top:4px}\n"
			 ".span>dl,.message{margin-inline:0}#plan h2{margin-left:0}#outcome{padding:12px}}\n");
}

void
page_style(Html *html)
{
	html_put(html, "<style>\n");
	style_colours(html);
	style_text(html);
	style_summary(html);
	style_timeline(html);
	style_lists(html);
	html_put(html, "</style>\n");
}
