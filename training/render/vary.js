// Make another picture of a template's page: fill its forms, restyle it, and scroll somewhere.
({ seed, css, values }) => {
  let state = seed;
  const random = () => {
    state = (state * 1103515245 + 12345) % 2 ** 31;
    return state / 2 ** 31;
  };
  const one = (list) => list[Math.floor(random() * list.length)];
  const sheet = document.getElementById("varied") ?? document.head.appendChild(document.createElement("style"));
  Object.assign(sheet, { id: "varied", textContent: css });
  for (const input of document.querySelectorAll("input")) {
    if (input.matches("[type=checkbox], [type=radio]")) input.checked = random() < 0.5;
    else if (input.matches("[type=text], [type=email]") && random() < 0.7) input.value = one(values);
  }
  const menus = [...document.querySelectorAll(".dropdown-menu")];
  for (const menu of menus) menu.style.display = "";
  if (menus.length && random() < 0.3) one(menus).style.display = "block";
  const telling = [...document.querySelectorAll("table, form, dl, [type=checkbox]")];
  if (telling.length && random() < 0.6) one(telling).scrollIntoView({ block: "center", behavior: "instant" });
  else scrollTo({ top: random() < 0.5 ? 0 : random() * document.body.scrollHeight, behavior: "instant" });
}
