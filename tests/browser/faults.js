// Whatever scrolls, sticks out of its card or the window, or is too small for the back of the room.
(least) => {
  const faults = [], root = document.documentElement, wide = innerWidth > 760;
  if (root.scrollWidth > innerWidth || (wide && root.scrollHeight > innerHeight)) faults.push('the page scrolls');
  const boxes = wide ? '.card, .listing, .lesson, #header, .model-bar' : '.card, .lesson';
  for (const box of document.querySelectorAll(boxes)) {
    const spills = box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + (box.matches('.has-more') ? 20 : 1);
    if (spills) faults.push(`spills: ${box.innerText.slice(0, 40)}`);
  }
  const texts = document.createTreeWalker(document.getElementById('page'), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement, words = texts.currentNode.data.trim();
    if (!words || !element.checkVisibility() || element.closest('.unseen, style')) continue;
    const size = parseFloat(getComputedStyle(element).fontSize), chart = element.closest('.chart');
    if (size < (element.closest('[class$=tick]') ? Math.min(least, 18) : least)) faults.push(`small: ${words}`);
    const own = element.getBoundingClientRect(), frame = chart?.getBoundingClientRect();
    if (chart && Math.max(frame.left - own.left, own.right - frame.right, frame.top - own.top, own.bottom - frame.bottom) > 5) {
      faults.push(`clipped: ${words}`);
    }
  }
  if (least && document.querySelectorAll('.chart').length > 2) faults.push('more than two plots');
  if (document.querySelector('.notice.error')) faults.push(document.querySelector('.notice.error').innerText);
  return faults;
}
