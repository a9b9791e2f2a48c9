// Reads the trees of values.

export const valueOf = (tab, name) => tab.page.locator('.value-row').filter({ has: tab.page.getByText(name, { exact: true }) }).locator('.value');

/** Opens every value's menu. Returns each value's name, with the fields of the forms that it offers. */
export const readOffers = ({ page }) => page.getByRole('region', { name: /^Chosen / }).evaluate(async (tree) => {
  const rendered = () => new Promise((resolve) => setTimeout(resolve));
  for (let folded; (folded = tree.querySelector('[aria-expanded=false]')); await rendered()) folded.click();
  const found = [];
  for (const button of tree.querySelectorAll('.values button.value')) {
    button.click();
    await rendered();
    const links = [...document.querySelectorAll('a[role=menuitem]')];
    found.push([button.previousElementSibling.textContent, links.map(({ hash }) => Object.fromEntries(new URLSearchParams(hash.split('?')[1])))]);
    document.querySelector('.backdrop').click();
    await rendered();
  }
  return found;
});
